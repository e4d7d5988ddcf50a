"""Signing on with a handheld that is worked from the station page, taking breaks, and signing off."""

from django.db.models import QuerySet

from dispatch.models import SignOn
from wes_core import clock
from wes_core.db.locks import writing
from wes_core.events.services import record


@writing()
def sign_on(device_code: str, picker: str, on_break: bool = False) -> None:
    """It also begins and ends a break. Whoever had the handheld before is signed off."""
    signed_on = SignOn.objects.filter(device=device_code)
    sign_off(signed_on.exclude(picker=picker), by=picker)
    if not signed_on.filter(on_break=on_break).exists():
        values = {"picker": picker, "on_break": on_break, "since": clock.now()}
        SignOn.objects.update_or_create(device_id=device_code, defaults=values)
        record("picker.on_break" if on_break else "picker.signed_on", device_code=device_code, picker=picker)


@writing()
def sign_off(signed_on: QuerySet[SignOn], by: str) -> None:
    for one in signed_on:
        record("picker.signed_off", device_code=one.device_id, picker=one.picker, by=by)
    signed_on.delete()
