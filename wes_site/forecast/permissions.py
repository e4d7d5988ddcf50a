from wes_core.accounts import groups

groups.register("forecast")
