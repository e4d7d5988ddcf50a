"""How people read this app's events and alarms."""

from django.utils.translation import gettext_lazy as _

from wes_core import labels

labels.register(
    events={
        "alarm.raised": _("Alarm raised"),
        "alarm.acknowledged": _("Alarm acknowledged"),
        "alarm.closed": _("Alarm closed"),
    },
    alarms={
        "notification_failed": _("Notifications fail"),
        "webhook_down": _("Webhook receiver down"),
        "webhook_failed": _("Webhook failed"),
        "webhook_gone": _("Webhook receiver gone"),
        "webhook_missed_events": _("Webhook missed events"),
        "webhook_unknown_types": _("Webhook has unknown event types"),
    },
    fields={
        "follows": _("follows event"),
        "taken_at": _("backup taken"),
        "action": _("action"),
        "alarm_id": _("alarm"),
        "by": _("by"),
        "from": _("from"),
        "kind": _("kind"),
        "message": _("message"),
        "reason": _("reason"),
        "ref": _("reference"),
        "source": _("source"),
        "status": _("status"),
        "to": _("to"),
        "type": _("type"),
    },
    records={"alarm_id": "events.alarm"},
)
