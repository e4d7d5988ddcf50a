from dispatch.admin import archive, containers, devices, exits, parts, tasks, tokens  # noqa: F401
