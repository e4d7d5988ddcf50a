from wes_core.accounts import groups

groups.register("dispatch", operating=["change_step"])
