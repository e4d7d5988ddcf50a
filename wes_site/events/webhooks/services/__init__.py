from wes_site.events.webhooks.services.subscriptions import unread_after

__all__ = ["unread_after"]
