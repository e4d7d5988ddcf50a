from dispatch.admin import archive, containers, devices, exits, parts, pickers, preconditions, tasks, tokens  # noqa: F401
