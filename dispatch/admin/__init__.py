from dispatch.admin import archive, containers, devices, exits, parts, preconditions, tasks, tokens  # noqa: F401
