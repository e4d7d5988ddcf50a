import outbound.automatic.admin
import outbound.deliveries.admin
import outbound.orders.admin
import outbound.receipts.admin
import outbound.stations.admin  # noqa: F401
