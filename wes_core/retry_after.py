"""HTTP's Retry-After header."""

from datetime import datetime

from django.utils.http import parse_http_date_safe


def seconds_asked(header: str, now: datetime) -> float:
    """The header holds seconds or a date. 0 if it is unreadable or past. The caller sets an upper limit."""
    if header.replace(".", "", 1).isdecimal():
        return float(header)
    return max(0, (parse_http_date_safe(header) or 0) - now.timestamp())
