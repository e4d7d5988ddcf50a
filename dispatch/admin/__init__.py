from dispatch.admin import containers, devices, tasks  # noqa: F401
