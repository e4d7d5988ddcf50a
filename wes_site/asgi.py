import os

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "wes_site.settings")
pages = get_wsgi_application()

from wes_site.runtime.http_threads import WsgiThreadPool  # noqa: E402  These need Django to be set up.
from wes_site.urls import websocket_urlpatterns  # noqa: E402

application = ProtocolTypeRouter({"http": WsgiThreadPool(pages), "websocket": URLRouter(websocket_urlpatterns)})
