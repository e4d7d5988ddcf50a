from collections.abc import Collection, Iterable, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from warehouse.products import rules
from warehouse.products.models import Barcode, Picture, Sku
from wes_core.audit import tracking
from wes_core.db.bulk import Rows
from wes_core.db.locks import in_turns, parts_of, writing
from wes_core.db.upsert import refuse_duplicates
from wes_core.errors import Conflict


class Product(NamedTuple):
    """What a page shows of a SKU."""

    sku: str
    name: str = ""
    unit: str = ""
    image_url: str = ""
    barcodes: Sequence[str] = ()
    is_listed: bool = False


def describe(skus: Iterable[str]) -> dict[str, Product]:
    """Every SKU that is asked for is in the answer, listed or not."""
    products = {sku: Product(sku) for sku in skus}
    for row in Sku.objects.filter(sku__any_of=list(products)) if products else ():
        products[row.sku] = Product(row.sku, row.name, row.unit, row.picture_url, row.barcodes, is_listed=True)
    return products


def identify(scanned: str) -> str | None:
    """The SKU that has this barcode."""
    keys = [key for key in rules.keys_in(scanned) if key.isprintable()]
    found = dict(Barcode.objects.filter(key__any_of=keys).values_list("key", "sku"))
    return next((found[key] for key in keys if key in found), None)


def matches(sku: str, scanned: str) -> bool:
    """A SKU without barcodes goes by its own code. One with barcodes does not: a picker can read that off the page."""
    if named := identify(scanned):
        return named == sku
    return rules.key_of(sku) in rules.keys_in(scanned) and not Barcode.objects.filter(sku=sku).exists()


@writing()
def store(entries: Sequence[dict[str, Any]]) -> list[Sku]:
    """Adds SKUs, or changes the fields that are given. Returns the new ones. An `image` is from `pictures.shrunk`."""
    refuse_duplicates(skus := [entry["sku"] for entry in entries])
    owners, listed = barcode_owners(entries), Sku.objects.filter(sku__any_of=skus)
    with tracking.watching(listed):
        rows, added = Rows(listed.all()), []
        for entry in entries:
            if (row := rows.get(entry["sku"])) is None:
                added.append(row := rows.add(Sku()))
            for name in entry.keys() - {"image"}:
                setattr(row, name, entry[name])
            if "image" in entry:
                row.picture_digest = entry["image"] and sha256(entry["image"].encode()).hexdigest()[:32]
        rows.save()
    images = {entry["sku"]: entry["image"] for entry in entries if "image" in entry}
    Picture.objects.filter(sku__any_of=list(images)).delete()
    Picture.objects.bulk_create(Picture(sku, jpeg) for sku, jpeg in images.items() if jpeg)
    Barcode.objects.filter(sku__any_of=_with_barcodes(entries)).delete()
    Barcode.objects.bulk_create(Barcode(key, sku) for key, sku in owners.items())
    return added


def in_parts(entries: Sequence[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """For a long list, which is refused here as storing it would be. SKUs that trade barcodes stay in one part."""
    owners = barcode_owners(entries)
    stored = Barcode.objects.filter(key__any_of=list(owners)).values_list("key", "sku")
    trading = {one for key, sku in stored if sku != owners[key] for one in (sku, owners[key])}
    first = [entry for entry in entries if entry["sku"] in trading]
    rest = (entry for entry in entries if entry["sku"] not in trading)
    return ([first] if first else []) + parts_of(rest, lambda entry: 1 + len(entry.get("barcodes", ())))


def _with_barcodes(entries: Sequence[dict[str, Any]]) -> list[str]:
    return [entry["sku"] for entry in entries if "barcodes" in entry]


def barcode_owners(entries: Sequence[dict[str, Any]]) -> dict[str, str]:
    """The SKU of each barcode in the entries, by its key. It needs no lock."""
    for _sku, cause in barcode_clashes(entries)[:1]:
        raise Conflict("barcode_taken", cause)
    return {rules.key_of(barcode): entry["sku"] for entry in entries for barcode in entry.get("barcodes", ())}


def barcode_clashes(entries: Sequence[dict[str, Any]]) -> list[tuple[str, str]]:
    """The SKUs that ask for another's barcode, each with the cause. One entry may give up what another takes."""
    wanted = [(entry["sku"], text, rules.key_of(text)) for entry in entries for text in entry.get("barcodes", ())]
    stored = Barcode.objects.filter(key__any_of=[key for _sku, _text, key in wanted]).values_list("key", "sku")
    replaced = set(_with_barcodes(entries))
    owners = {key: sku for key, sku in stored if sku not in replaced}
    message = _("The barcode %(barcode)s cannot name both %(other)s and %(sku)s.")
    return [
        (sku, message % {"barcode": text, "other": owners[key], "sku": sku})
        for sku, text, key in wanted
        if owners.setdefault(key, sku) != sku
    ]


def delete(skus: Collection[str]) -> None:
    """Stock and orders of these SKUs stay, as unlisted ones."""
    for part in in_turns(parts_of(skus)):
        with writing(), tracking.watching(listed := Sku.objects.filter(sku__any_of=part)):
            listed.delete()
