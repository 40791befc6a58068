"""Tiles, static files, pages and sockets as one ASGI application. Django must be set up first."""

from pathlib import Path

import drf_spectacular_sidecar
from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.urls import path
from servestatic import ServeStaticASGI

from annotations.sockets import SlideSocket
from slides.tiles.app import TileApp
from tutoring.classroom.sockets import ClassSocket
from workspace.bodies import BodyLimit
from workspace.sockets import ProjectSocket

socket_routes = [
    path("ws/projects/<uuid:pk>/", ProjectSocket.as_asgi(), name="project-socket"),
    path("ws/slides/<uuid:pk>/", SlideSocket.as_asgi(), name="slide-socket"),
    path("ws/classes/<uuid:pk>/", ClassSocket.as_asgi(), name="class-socket"),
]

# A chunk's name holds a hash of its content. Browsers must ask again about every other file.
_site = ServeStaticASGI(
    BodyLimit(get_asgi_application()),
    settings.STATIC_ROOT,
    settings.STATIC_URL,
    max_age=0,
    immutable_file_test="/chunk-",
)
_site.add_files(Path(drf_spectacular_sidecar.__file__).parent / "static", settings.STATIC_URL)

application = TileApp(ProtocolTypeRouter({"http": _site, "websocket": URLRouter(socket_routes)}))
