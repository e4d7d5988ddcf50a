"""What no page, filter or log may give away."""

import re
from urllib.parse import urlsplit

SECRET_FIELDS = frozenset(
    {"auth_value", "credentials", "digest", "old_secrets", "password", "secret", "secret_url", "token"}
)
ADDRESS_FIELDS = frozenset({"gateway_url", "url"})
UNSEARCHABLE = SECRET_FIELDS | ADDRESS_FIELDS


def without_keys(address: str) -> str:
    """Systems like to have their key in an address's login or query."""
    return re.sub(r"[?#].*", "?…", re.sub(r"//[^/?#]*@", "//…@", address, count=1))


def is_same_host(address: str, other: str) -> bool:
    try:
        first, second = ((url.scheme, url.netloc.rpartition("@")[2]) for url in map(urlsplit, (address, other)))
    except ValueError:  # Asked before the address is validated.
        return False
    return first == second
