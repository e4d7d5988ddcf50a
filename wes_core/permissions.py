from wes_core.accounts import groups

groups.register("core", hidden=["token", "readygroup", "workerheartbeat"])
