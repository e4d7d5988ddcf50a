import outbound.automatic.admin
import outbound.deliveries.admin
import outbound.orders.admin  # noqa: F401
