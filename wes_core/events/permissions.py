from wes_core.accounts import groups

# A webhook reads every event, as a token does.
groups.register(
    "events", operating=["change_alarm"], administered=["subscription", "notificationchannel"], hidden=["senderlease"]
)
