from outbound.deliveries.admin import bay, lines, plans  # noqa: F401
