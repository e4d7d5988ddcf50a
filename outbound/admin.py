import outbound.orders.admin  # noqa: F401
