"""The printed receipt of a handover."""

from base64 import b64encode

from barcode import Code128
from django.contrib.admin.views.decorators import staff_member_required
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache

from outbound.deliveries.models import Handover
from wes_core import ids
from wes_core.accounts.groups import SEE_THE_FLOOR

# In millimetres. Three dots of a 203 dpi receipt printer make one bar, and the whole fits its 72 mm.
BARCODE = {"module_width": 0.375, "module_height": 14, "quiet_zone": 4, "write_text": False}


@never_cache
@staff_member_required
@permission_required(SEE_THE_FLOOR, raise_exception=True)
def page(request: HttpRequest, number: str) -> HttpResponse:
    """There is none before the approval: a crew could show it as leave to go."""
    handover = get_object_or_404(Handover.objects.detailed().exclude(handed_over_at=None), id=ids.parse(number))
    drawing = b64encode(Code128(str(handover.id)).render(BARCODE)).decode()
    return render(request, "deliveries/receipt.html", {"handover": handover, "trip": handover.trip, "barcode": drawing})
