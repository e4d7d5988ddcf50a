from polling.admin import activity, cards, configs  # noqa: F401
