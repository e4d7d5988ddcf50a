from wes_core.accounts import groups

# The gateway's address decides who is sent its credentials.
groups.register("polling", administered=["pollingsettings"], hidden=["queueentry", "slotlease"])
