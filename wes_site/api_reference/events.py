"""The data of each type of event. The tests hold every event that is recorded to this."""

TASK = "task_id ref source_order_no container_code"
ORDER = "order_id location lines totes attributes [by]"
PUT_BACK = "put_back_id order_id tote sku batch container_code qty"
RECEIPT = "receipt_ref lines by"
ALARM = "alarm_id kind message task_id device_code container_code"
BLOCK = "block_id location zone path_from path_to reason by"
PLAN = "msgType deliveryNo lineType"
CUSTODY = f"{PLAN} lineNo trip handCartNo receiptNo sealNo crew"

EVENT_DATA = {
    "order.created": "order_id priority due_at release_at group units unlisted_skus",
    "order.rescheduled": "order_id priority due_at release_at group by",
    "order.revised": "order_id priority units by",
    "order.picked": "order_id line_no line_ref attributes sku batch qty container_code station slot tote picker",
    "order.reduced": "order_id units lines by",
    "order.took_slot": "order_id station slot",
    "order.left_slot": "order_id station slot status units totes",
    "order.closed": ORDER,
    "order.put_back_due": PUT_BACK,
    "order.put_back": f"{PUT_BACK} by",
    "order.short": ORDER,
    "order.resumed": ORDER,
    "order.completed": ORDER,
    "order.canceled": ORDER,
    "order.held": "order_id reason [by]",
    "order.hold_ended": "order_id reason by",
    "order_group.rescheduled": "group changes by",
    "order_group.held": "group by",
    "order_group.released": "group by",
    "order.released": "order_id by",
    "order.already_shipped": "order_id missing_qty by",
    "order.stock_expired": "order_id container_code sku batch qty",
    "order.taken_back": "order_id container_code units [by]",
    "tote.opened": "tote order_id station slot by",
    "tote.closed": "tote order_id station slot reason by",
    "picker.signed_on": "device_code picker",
    "picker.on_break": "device_code picker",
    "picker.signed_off": "device_code picker by",
    "task.created": f"{TASK} type priority end_point",
    "task.status_changed": f"{TASK} from to",
    "task.step_finished": f"{TASK} seq_no action device_code",
    "task.requested": f"{TASK} request by",
    "task.settled": f"{TASK} seq_no done qty location on_device lost by",
    "task.rerouted": f"{TASK} end_point",
    "task.priority_changed": f"{TASK} priority [by]",
    "container.arrived": "container_code location ref stock",
    "container.type_changed": "container_code container_type by",
    "container.moved": "container_code location device [task_id] [by]",
    "container.held": "container_code reason by",
    "container.released": "container_code by",
    "container.removed": "container_code location stock by",
    "stock.adjusted": "container_code sku batch delta qty reason [ref] [task_id] [order_id] [by]",
    "stock.compartment_changed": "container_code sku batch compartment by",
    "stock.dates_changed": "container_code sku batch received_at expires_at outbound_at by",
    "stock.changed": "changes",
    "stock.received": "receipt_ref line_no container_code sku batch qty received_at expires_at station by",
    "stock.expired": "container_code sku batch qty expires_at",
    "stock.counted": "container_code sku batch qty recorded outcome task_id by",
    "count.asked": "containers by",
    "count.decided": "difference_id container_code sku batch status by",
    "receipt.created": "receipt_ref units",
    "receipt.moved": "receipt_ref station by",
    "receipt.completed": RECEIPT,
    "receipt.closed": RECEIPT,
    "receipt.canceled": RECEIPT,
    "alarm.raised": ALARM,
    "alarm.closed": ALARM,
    "alarm.acknowledged": "alarm_id task_id container_code by",
    "device.held": "device_code source reason",
    "device.released": "device_code source [by]",
    "device.sent": "device_code action end_point",
    "device.located": "device_code location by",
    "device.freed": "device_code by",
    "handheld.answered": "answer device_code task_id container_code order_id [qty] [reason] by",
    "block.placed": BLOCK,
    "block.lifted": BLOCK,
    "automatic_outbound.task_created": "container_code exit task_id",
    "delivery.started": f"{PLAN} withdrawnLines by",
    "delivery.edited": f"{PLAN} by",
    "delivery.called": PLAN,
    "delivery.line_changed": f"{PLAN} lineNo trip handCartNo outPace withdrawn by",
    "delivery.approval_asked": f"{CUSTODY} by",
    "delivery.handed_over": f"{CUSTODY} approvedBy by",
    "delivery.cart_returned": f"{CUSTODY} note by",
    "delivery.completed": PLAN,
    "delivery.canceled": f"{PLAN} by",
    "delivery.reopened": f"{PLAN} by",
    "order_source.enabled": "source by",
    "order_source.disabled": "source by",
    "card.status_changed": "iccid network_status reasons device_code by",
    "card.stop_asked": "iccid by",
    "card.resume_asked": "iccid by",
    "card.deleted": "iccid by",
    "cards.imported": "added known by",
    "site.paused": "by [stopped]",
    "site.resumed": "by",
    "site.loaded": "sections",
    "site.imported": "file sections by",
    "site.restored": "taken_at follows",
    "table.imported": "table file new changed removed unchanged kept refused by",
}

NOTES = """
An order's `lines` have `line_no`, `line_ref`, `sku`, `batch`, `qty`, `picked_qty`, `missing_qty` and `attributes`, and
its `totes` are as on the order. In `order.left_slot` they are codes, and `units` is what has been picked so far.
Each of the `changes` in `stock.changed` has `sku`, `batch`, and what to add to `qty`, `held` and `expired`
in `GET /stock`. A receipt's `lines` have `line_no`, `sku`, `batch`, `qty` and `put_qty`. An arrived or
removed container's `stock` has `sku`, `batch` and
`qty`. In `stock.adjusted`, `delta` is the change and `qty` what is left. A moved container with neither `location` nor
`device` is lost. Other fields mean what they do in the schemas below.
"""
