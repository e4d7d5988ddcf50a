from polling.models.cards import CardHistory, IotCard
from polling.models.configs import PollingConfig, PollingSettings
from polling.models.queues import QueueEntry, SlotLease, Tally

__all__ = ["CardHistory", "IotCard", "PollingConfig", "PollingSettings", "QueueEntry", "SlotLease", "Tally"]
