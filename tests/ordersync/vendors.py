"""Stand-ins for the systems that have ready settings, written from their vendors' documentation and source code."""

import json
import operator
from base64 import b64encode, urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit
from zoneinfo import ZoneInfo

from tests.events.webhooks.peer import Peer
from tests.ordersync.conftest import reply

COMPARISONS = {">=": operator.ge, ">": operator.gt, "<": operator.lt, "<=": operator.le}
ZONE = ZoneInfo("Asia/Shanghai")


@dataclass
class Sale:
    number: int
    changed: datetime
    goods: dict
    state: str = "ready"  # Or "waiting", "cancelled" or "shipped".


class Vendor(Peer):
    def __init__(self):
        super().__init__()
        self.sales = []

    def answer(self, path, headers, body):
        address = urlsplit(path)
        if unquote(address.path) != self.path:
            return reply({}, 404)
        return self.serve(json.loads(body) if body else dict(parse_qsl(address.query)), headers)

    def matching(self, conditions, name, zone):
        assert {field for field, _sign, _value in conditions} == {name}
        bounds = [(sign, datetime.fromisoformat(value).replace(tzinfo=zone)) for _field, sign, value in conditions]
        return [one for one in self.sales if all(COMPARISONS[sign](one.changed, time) for sign, time in bounds)]


class Shopify(Vendor):
    """The REST Admin API. Both bounds are inside, and a later page takes no filter."""

    path, auth_value = "/admin/api/2026-07/orders.json", "shpat_1"

    def serve(self, query, headers):
        if headers["X-Shopify-Access-Token"] != self.auth_value:
            return reply({"errors": "[API] Invalid API key or access token"}, 401)
        kept = {name: query.pop(name) for name in ("limit", "fields") if name in query}
        if "page_info" in query:
            if len(query) > 1:
                return reply({"errors": {"page_info": "Invalid value."}}, 400)
            query = json.loads(urlsafe_b64decode(query["page_info"]))
        start, end = (datetime.fromisoformat(query[f"updated_at_{edge}"]) for edge in ("min", "max"))
        found = [
            one
            for one in self.sales
            if start <= one.changed <= end and one.number > query.get("last_id", 0)
            if query.get("status") == "any" or one.state in ("ready", "waiting")
        ]
        page, links = found[: min(int(kept.get("limit", 50)), 250)], {}
        if len(page) < len(found):
            info = urlsafe_b64encode(json.dumps(query | {"last_id": page[-1].number}).encode())
            links["link"] = f'<{self.url}{self.path}?{urlencode(kept | {"page_info": info})}>; rel="next"'
        rows = [{name: row[name] for name in kept["fields"].split(",")} for row in map(self.row, page)]
        return reply({"orders": rows}, **links)

    def row(self, sale):
        status, changed = "fulfilled" if sale.state == "shipped" else None, sale.changed.astimezone(ZONE).isoformat()
        line = {"requires_shipping": True, "fulfillment_status": status}
        lines = [line | {"sku": sku, "quantity": qty or 1, "current_quantity": qty} for sku, qty in sale.goods.items()]
        gift_card = line | {"sku": None, "quantity": 1, "current_quantity": 1, "requires_shipping": False}
        return {
            "order_number": sale.number,
            "updated_at": changed,
            "cancelled_at": changed if sale.state == "cancelled" else None,
            "financial_status": "pending" if sale.state == "waiting" else "paid",
            "fulfillment_status": status,
            "line_items": [*lines, gift_card],
        }


class WooCommerce(Vendor):
    """Both bounds are outside, and are in the shop's time zone unless `dates_are_gmt` is set."""

    path, auth_value = "/wp-json/wc/v3/orders", "Basic ck_1:cs_1"
    STATUS = {"ready": "processing", "waiting": "on-hold", "cancelled": "trash", "shipped": "completed"}

    def serve(self, query, headers):
        if headers["Authorization"] != f"Basic {b64encode(b'ck_1:cs_1').decode()}":
            return reply({"code": "woocommerce_rest_cannot_view"}, 401)
        if (size := int(query.get("per_page", 10))) > 100:
            return reply({"code": "rest_invalid_param"}, 400)
        bounds = [("modified", ">", query["modified_after"]), ("modified", "<", query["modified_before"])]
        found = self.matching(bounds, "modified", UTC if query.get("dates_are_gmt") == "true" else ZONE)
        wanted, page = query.get("status", "any").split(","), int(query.get("page", 1))
        rows = [row for row in map(self.row, found) if row["status"] in wanted or "any" in wanted]
        more = {"X-WP-Total": len(rows), "X-WP-TotalPages": -(-len(rows) // size)}
        if page * size < len(rows):
            more["Link"] = f'<{self.url}{self.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
        return reply(rows[(page - 1) * size : page * size], **more)

    def row(self, sale):
        return {
            "id": sale.number,
            "status": self.STATUS[sale.state],
            "date_modified": f"{sale.changed.astimezone(ZONE):%Y-%m-%dT%H:%M:%S}",
            "date_modified_gmt": f"{sale.changed:%Y-%m-%dT%H:%M:%S}",
            "line_items": [{"sku": sku, "quantity": qty} for sku, qty in sale.goods.items() if qty],
            "refunds": [],
        }


class Odoo(Vendor):
    """The JSON-2 API. Times are in UTC, and an empty field is false."""

    path, auth_value = "/json/2/sale.order/web_search_read", "Bearer key"
    STATE = {"ready": "sale", "waiting": "draft", "cancelled": "cancel", "shipped": "sale"}

    def serve(self, body, headers):
        if headers["Authorization"] != self.auth_value:
            return reply({"name": "werkzeug.exceptions.Unauthorized", "message": "Invalid apikey"}, 401)
        return reply(self.web_search_read(**body)) if headers["Content-Type"] == "application/json" else reply({}, 415)

    def web_search_read(self, domain, specification, offset=0, limit=None, order=None):
        found = self.matching(domain, "write_date", UTC)
        records = [self.read(self.row(one), specification) for one in found[offset : offset + limit]]
        return {"length": len(found) if records else 0, "records": records}

    def read(self, value, fields):
        if isinstance(value, list):
            return [self.read(one, fields) for one in value]
        if isinstance(value, dict):
            return {name: self.read(value[name], inner.get("fields")) for name, inner in fields.items()}
        return value

    def row(self, sale):
        def line(product, qty, delivered=0.0):
            return {"product_id": product, "product_uom_qty": float(qty), "qty_delivered": float(delivered)}

        lines = [
            line({"default_code": sku, "type": "consu"}, qty, qty if sale.state == "shipped" else 0)
            for sku, qty in sale.goods.items()
        ]
        return {
            "name": str(sale.number),
            "write_date": f"{sale.changed:%Y-%m-%d %H:%M:%S}",
            "state": self.STATE[sale.state],
            "order_line": [line(False, 0), *lines, line({"default_code": False, "type": "service"}, 1)],
        }


class OdooRpc(Odoo):
    """JSON-RPC has the key in the body, and sends its errors with status 200."""

    path, auth_value = "/jsonrpc", "key"

    def serve(self, body, headers):
        _database, _user, key, model, method, arguments, options = body["params"]["args"]
        envelope = {"jsonrpc": "2.0", "id": body["id"]}
        if key != self.auth_value or (body["params"]["method"], model) != ("execute_kw", "sale.order"):
            error = {"code": 200, "message": "Odoo Server Error", "data": {"message": "Access Denied"}}
            return reply(envelope | {"error": error})
        return reply(envelope | {"result": getattr(self, method)(*arguments, **options)})


class ErpNext(Vendor):
    """A list that names fields of a child table has a row for each child. Times are in the system's zone."""

    path, auth_value = "/api/resource/Sales Order", "token key:secret"
    STATUS = {
        "ready": (1, "To Deliver and Bill"),
        "waiting": (1, "On Hold"),
        "cancelled": (2, "Cancelled"),
        "shipped": (1, "To Bill"),
    }

    def serve(self, query, headers):
        if headers["Authorization"] != self.auth_value:
            return reply({"exc_type": "AuthenticationError"}, 401)
        rows = [row for one in self.matching(json.loads(query["filters"]), "modified", ZONE) for row in self.rows(one)]
        fields, limit = json.loads(query.get("fields", '["name"]')), int(query.get("limit_page_length", 20))
        return reply({"data": [{name.split(".")[-1]: row[name] for name in fields} for row in rows[: limit or None]]})

    def rows(self, sale):
        docstatus, status = self.STATUS[sale.state]
        modified = f"{sale.changed.astimezone(ZONE):%Y-%m-%d %H:%M:%S.%f}"
        head = {"name": str(sale.number), "modified": modified, "docstatus": docstatus, "status": status}
        for idx, (sku, qty) in reversed(list(enumerate(sale.goods.items(), 1))):
            line = {"idx": idx, "item_code": sku, "qty": qty / 2, "stock_qty": float(qty), "delivered_by_supplier": 0}
            line["delivered_qty"] = line["qty"] if sale.state == "shipped" else 0.0
            if qty:
                yield head | {f"items.{name}": value for name, value in line.items()}


VENDORS = {"shopify": Shopify, "woocommerce": WooCommerce, "odoo": Odoo, "odoo-rpc": OdooRpc, "erpnext": ErpNext}
