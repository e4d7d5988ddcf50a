"""Having the shift report's sums stored as time passes."""

from dispatch.engine_pass import Phase
from wes_core.jobs import Queue, enqueue
from wes_site.reports import services

sum_up_quarters = Phase(
    "sum up quarters",
    lambda moment: services.unstored(),
    lambda spans, moment: enqueue(Queue.FLOOR, services.store_quarters),
    every_s=lambda site: 60,
)
