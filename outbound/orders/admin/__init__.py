from outbound.orders.admin import groups, orders  # noqa: F401
