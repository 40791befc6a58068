"""Starting each server afresh, as one process on a free loopback port."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.tile_peers.load import Endpoint, Tile

ROOT = Path(__file__).resolve().parents[2]
NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
IIPSRV = shutil.which("/usr/lib/iipimage-server/iipsrv.fcgi")

_NGINX_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off; sendfile on; tcp_nopush on; keepalive_requests 1000000; default_type image/jpeg;
    client_body_temp_path .; fastcgi_temp_path .; proxy_temp_path .; scgi_temp_path .; uwsgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; location / {{ {location} }} }}
}}
"""


def tile_path(tile: Tile) -> str:
    return "{}/{}_{}.jpeg".format(*tile)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def listening(port: int, *command: object, environment: dict[str, str] | None = None) -> Iterator[int]:
    """Run the command until the block ends, and give its process id once it accepts connections."""
    arguments = list(map(str, command))
    with subprocess.Popen(arguments, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 60
            while not _accepts(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{arguments} did not start")
                time.sleep(0.05)
            yield process.pid
        finally:
            process.terminate()


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def django_view(route: str, slides: Path) -> Iterator[Endpoint]:
    port = free_port()
    with listening(port, sys.executable, "-m", "benchmarks.tile_peers.django_views", port, slides) as pid:
        yield Endpoint(port, [pid], lambda name, tile: f"/{route}/{name}/{tile_path(tile)}")


@contextmanager
def static_files(folder: Path) -> Iterator[Endpoint]:
    with _nginx(f'root "{folder}";') as (port, pid):
        yield Endpoint(port, [pid], lambda name, tile: f"/{name}/{tile_path(tile)}")


@contextmanager
def iipsrv(slides: Path) -> Iterator[Endpoint]:
    """It speaks only FastCGI, so the nginx in front of it counts too."""
    backend = free_port()
    environment = os.environ | {
        "FILESYSTEM_PREFIX": f"{slides}/",
        "MAX_IMAGE_CACHE_SIZE": "128",
        "VERBOSITY": "0",
    }
    location = f"fastcgi_pass 127.0.0.1:{backend}; fastcgi_param QUERY_STRING $query_string;"
    with (
        listening(backend, IIPSRV, "--bind", f"127.0.0.1:{backend}", environment=environment) as pid,
        _nginx(location) as (port, front),
    ):
        yield Endpoint(port, [pid, front], lambda name, tile: f"/?DeepZoom={name}_files/{tile_path(tile)}")


@contextmanager
def _nginx(location: str) -> Iterator[tuple[int, int]]:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "nginx.conf").write_text(_NGINX_CONFIGURATION.format(port=port, location=location))
        with listening(port, NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr") as pid:
            yield port, pid
