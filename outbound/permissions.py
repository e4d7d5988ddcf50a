from wes_core.accounts import groups

groups.register("outbound", operating=["run_delivery", "approve_handover"])
