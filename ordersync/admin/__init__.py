from ordersync.admin import orders, slices, sources  # noqa: F401
