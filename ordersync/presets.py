"""Ready settings for well-known systems. They fill the form for a new source, and are not stored by name."""

import json
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _


class Preset(NamedTuple):
    name: str
    instructions: Any
    settings: dict[str, Any]
    is_in_local_time: bool = False


def _template(parameters: dict[str, Any]) -> str:
    lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in parameters.items())
    return f"{{\n{lines}\n}}"


WALL_TIME = "%Y-%m-%d %H:%M:%S"
NOT_SENT = {"priority_path": "", "end_point_path": "", "batch_path": ""}

SHOPIFY = NOT_SENT | {
    "url": "https://shop.example/admin/api/2026-07/orders.json",
    "auth_header": "X-Shopify-Access-Token",
    "request_template": _template(
        {
            "status": "any",  # Without it, Shopify leaves out the cancelled orders.
            "updated_at_min": "{from}",
            "updated_at_max": "{to}",
            "limit": 250,
            "fields": "order_number,updated_at,cancelled_at,financial_status,fulfillment_status,line_items",
        }
    ),
    "paging": "link",
    "order_id_path": "order_number",
    "canceled_path": "cancelled_at != null",
    "hold_path": "contains(['pending', 'voided', 'expired', 'refunded'], financial_status)",
    "shipped_path": "fulfillment_status == 'fulfilled'",
    "lines_path": "line_items",
    # `quantity` stays as it was when an order is edited.
    "qty_path": (
        "requires_shipping == `false` && `0` || fulfillment_status == 'partial' && fulfillable_quantity "
        "|| current_quantity"
    ),
    "shipped_qty_path": "fulfillment_status == 'fulfilled' && current_quantity || `0`",
}

WOOCOMMERCE = NOT_SENT | {
    "url": "https://shop.example/wp-json/wc/v3/orders",
    "request_template": _template(
        {
            # "any" leaves out the trash.
            "status": "pending,processing,on-hold,completed,cancelled,refunded,failed,trash",
            "modified_after": "{from}",
            "modified_before": "{to}",
            "dates_are_gmt": True,
            "orderby": "id",
            "order": "asc",
            "per_page": 100,
        }
    ),
    "time_format": "%Y-%m-%dT%H:%M:%S",
    "paging": "link",
    "orders_path": "@",
    "order_id_path": "id",
    "updated_at_path": "date_modified_gmt",
    "canceled_path": "contains(['cancelled', 'refunded', 'trash'], status)",
    "hold_path": "status != 'processing'",
    "shipped_path": "status == 'completed'",
    # A partial refund leaves the quantities as they were, so such an order is set aside for a person.
    "lines_path": "!refunds && line_items",
    "qty_path": "quantity",
}

_ODOO_LINE: dict[str, Any] = {
    "product_id": {"fields": {"default_code": {}, "type": {}}},
    "product_uom_qty": {},
    "qty_delivered": {},
}
_ODOO_SEARCH = {
    "domain": [["write_date", ">=", "{from}"], ["write_date", "<", "{to}"]],
    "specification": {"name": {}, "write_date": {}, "state": {}, "order_line": {"fields": _ODOO_LINE}},
    "order": "id",
    "limit": 100,
    "offset": "{page}",
}
ODOO = NOT_SENT | {
    "url": "https://odoo.example/json/2/sale.order/web_search_read",
    "method": "POST",
    "request_template": _template(_ODOO_SEARCH),
    "time_format": WALL_TIME,
    "paging": "offset",
    "orders_path": "records",
    "total_path": "length",
    "order_id_path": "name",
    "updated_at_path": "write_date",
    "canceled_path": "state == 'cancel'",
    "hold_path": "state == 'draft' || state == 'sent'",
    "lines_path": "order_line",
    "sku_path": "product_id.default_code",
    # Sections and notes are lines without a product.
    "qty_path": "(!product_id || contains(['service', 'combo'], product_id.type)) && `0` || product_uom_qty",
    "shipped_qty_path": "qty_delivered",
}
_ODOO_CALL = ["DATABASE", 2, "{auth}", "sale.order", "web_search_read", [], _ODOO_SEARCH]
ODOO_RPC = ODOO | {
    "url": "https://odoo.example/jsonrpc",
    "request_template": _template(
        {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "call",
            "params": {"service": "object", "method": "execute_kw", "args": _ODOO_CALL},
        }
    ),
    "error_path": "error.data.message || error",
    "orders_path": "result.records",
    "total_path": "result.length",
}

_ERPNEXT_LINE = ["idx", "item_code", "qty", "stock_qty", "delivered_qty", "delivered_by_supplier"]
ERPNEXT = NOT_SENT | {
    "url": "https://erp.example/api/resource/Sales%20Order",
    "request_template": _template(
        {
            "filters": [["modified", ">=", "{from}"], ["modified", "<", "{to}"]],
            "fields": ["name", "modified", "docstatus", "status", *(f"items.{name}" for name in _ERPNEXT_LINE)],
            "limit_page_length": 0,  # All of them: a page could end in the middle of an order.
        }
    ),
    "time_format": WALL_TIME,
    "paging": "none",
    "row_per_line": True,
    "error_path": "exception || exc_type",
    "orders_path": "data",
    "order_id_path": "name",
    "updated_at_path": "modified",
    "updated_at_format": "iso",
    "canceled_path": "docstatus == `2`",
    "hold_path": "contains(['Draft', 'On Hold', 'Closed'], status)",
    "shipped_path": "contains(['To Bill', 'Completed'], status)",
    "lines_path": "sort_by(rows, &idx)",
    "sku_path": "item_code",
    "qty_path": "delivered_by_supplier == `1` && `0` || stock_qty",
    # `delivered_qty` is in the unit of sale. Part of a line in another unit than the stock's is set aside.
    "shipped_qty_path": (
        "delivered_qty >= qty && stock_qty || (qty == stock_qty || delivered_qty == `0`) && delivered_qty"
    ),
}

PRESETS = {
    "shopify": Preset(
        "Shopify",
        _(
            "Put your shop's myshopify.com name into the address. The auth value is the Admin API access token of "
            "a custom app with the scope read_orders."
        ),
        SHOPIFY,
    ),
    "woocommerce": Preset(
        "WooCommerce",
        _("Put your shop's host into the address. With a REST API key, the auth value is: Basic KEY:SECRET"),
        WOOCOMMERCE,
    ),
    "odoo": Preset(
        "Odoo 19", _("Put your host into the address. With an API key, the auth value is: Bearer KEY"), ODOO
    ),
    "odoo-rpc": Preset(
        "Odoo 17, 18",
        _(
            "Put your host into the address. In the request template, replace DATABASE and the 2 after it with the "
            "database's name and the user's id. The auth value is that user's API key."
        ),
        ODOO_RPC,
    ),
    "erpnext": Preset(
        "ERPNext",
        _(
            "Put your host into the address. The auth value is: token KEY:SECRET. The time zone must be the one in "
            "ERPNext's System Settings."
        ),
        ERPNEXT,
        is_in_local_time=True,
    ),
}
