from wes_core.accounts import groups

groups.register("outbound", operating=["run_delivery", "change_putback", "approve_handover"])
