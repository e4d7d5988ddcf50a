from wes_core.events.webhooks.services.subscriptions import unread_after

__all__ = ["unread_after"]
