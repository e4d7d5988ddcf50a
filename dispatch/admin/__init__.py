from dispatch.admin import containers, devices, exits, tasks  # noqa: F401
