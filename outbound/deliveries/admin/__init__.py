from outbound.deliveries.admin import bay, handovers, lines, plans  # noqa: F401
