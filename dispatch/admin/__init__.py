from dispatch.admin import archive, containers, devices, exits, parts, pickers, preconditions, tasks, tokens, vehicles  # noqa: F401
