from django.db import models


class Quarter(models.Model):
    """The sums of a quarter of an hour, which outlast the records that they were taken from.

    Every time zone's hours and days begin on a quarter, so any calendar span is made of whole ones.
    """

    start = models.DateTimeField(primary_key=True)
    sums = models.JSONField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.start.isoformat()
