from dispatch.admin import archive, containers, devices, exits, parts, tasks  # noqa: F401
