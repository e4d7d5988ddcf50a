from django.contrib.admin.views.decorators import staff_member_required
from django.http import Http404, HttpRequest, HttpResponse

from warehouse.products import pictures


@staff_member_required
def picture(request: HttpRequest, digest: str) -> HttpResponse:
    """Another picture has another address, so a handheld fetches each once."""
    if not (jpeg := pictures.read(digest)):
        raise Http404
    return HttpResponse(jpeg, "image/jpeg", headers={"Cache-Control": "private, max-age=31536000, immutable"})
