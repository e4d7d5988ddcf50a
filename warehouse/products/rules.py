"""When two barcodes are the same. Scanners send one label in several ways, by their make and their settings."""

import re
import unicodedata
from collections.abc import Iterator

GTIN_LENGTH = 14
SYMBOLOGY = re.compile(r"\A\][A-Za-z][0-9A-Za-z]")  # The AIM identifier that a scanner may put first.
GROUP_SEPARATOR = "\x1d"
NAMED_GTIN = re.compile(r"(?:\(0[12]\) ?|\AHTTPS?://[^?#]*?/01/)(\d{8,14})(?!\d)", re.ASCII)
# The GS1 elements that need no separator after them, by their first two digits, with their whole length.
FIXED_LENGTHS = {"00": 20, "01": 16, "02": 16, "03": 16, "20": 4, "41": 16}
FIXED_LENGTHS |= {str(start): 8 for start in range(11, 20)} | {str(start): 10 for start in range(31, 37)}


def key_of(barcode: str) -> str:
    """What all spellings of a listed barcode have in common: its GTIN-14, or else its text in capitals."""
    text = _plain(barcode)
    return _gtin(text) or text


def keys_in(scanned: str) -> list[str]:
    """The keys that a scan may stand for, the most literal first."""
    whole = _plain(scanned)
    text = SYMBOLOGY.sub("", whole).strip(GROUP_SEPARATOR)
    numbers = [*NAMED_GTIN.findall(text), *_gtins_in_elements(text)]
    if text.isdecimal() and len(text) in (15, 17, 18):  # With the add-on of a book or a magazine.
        numbers.append(text[: 12 if len(text) == 17 else 13])
    return list(dict.fromkeys(filter(None, [key_of(whole), key_of(text), *map(_gtin, numbers)])))


def has_wrong_check_digit(barcode: str) -> bool:
    """Of one that looks like a GTIN. It may still be a site's own number."""
    return barcode.isdecimal() and len(barcode) in (12, 13, 14) and not _gtin(barcode)


def is_rounded(barcode: str) -> bool:
    """What 4.00638E+12 becomes once its cell is formatted as a number again."""
    return has_wrong_check_digit(barcode) and not barcode[6:].strip("0")


def _plain(text: str) -> str:
    """A scanner types, so Caps Lock and an input method for Chinese both change what arrives."""
    return unicodedata.normalize("NFKC", text).strip().upper()


def _gtin(text: str) -> str | None:
    """Leading zeros mean nothing: UPC-A is also sent as EAN-13, and spreadsheets drop them."""
    digits = text.replace(" ", "")
    if not re.fullmatch(r"[0-9]{7,14}", digits):
        return None
    spellings = (_expanded(digits.lstrip("0").zfill(8)), digits)
    return next((one.zfill(GTIN_LENGTH) for one in spellings if one and _has_check_digit(one)), None)


def _has_check_digit(digits: str) -> bool:
    return sum(int(digit) * (3 if at % 2 else 1) for at, digit in enumerate(reversed(digits))) % 10 == 0


def _expanded(digits: str) -> str | None:
    """The UPC-A that a UPC-E is short for."""
    if len(digits) != 8 or digits[0] != "0":
        return None
    body, last, check = digits[1:6], digits[6], digits[7]
    if last in "012":
        return f"0{body[:2]}{last}0000{body[2:]}{check}"
    if last in "34":
        return f"0{body[: int(last)]}00000{body[int(last) :]}{check}"
    return f"0{body}0000{last}{check}"


def _gtins_in_elements(text: str) -> Iterator[str]:
    """Of a GS1-128 or a GS1 DataMatrix, which also holds a batch, a date or a serial number."""
    for elements in text.split(GROUP_SEPARATOR):
        while (length := FIXED_LENGTHS.get(elements[:2])) and len(elements) >= length:
            if elements[:2] in ("01", "02"):
                yield elements[2:length]
            elements = elements[length:]
