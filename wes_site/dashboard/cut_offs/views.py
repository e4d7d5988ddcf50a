from django.http import HttpRequest, HttpResponse

from wes_core import clock
from wes_site.dashboard.access import shift_page
from wes_site.dashboard.cut_offs import standings
from wes_site.dashboard.waiting.pages import live_page
from wes_site.forecast import services as forecasts

MOST_SHOWN = 100


@shift_page
def board(request: HttpRequest) -> HttpResponse:
    forecast = forecasts.latest_plain()
    groups = standings.of_today(clock.now(), forecast)
    context = {"groups": groups[:MOST_SHOWN], "more": len(groups[MOST_SHOWN:]), "forecast": forecast}
    return live_page(request, "cut_offs/board.html", context | {"is_renewing": forecasts.is_renewing()})
