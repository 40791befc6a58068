from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from filelock import FileLock, Timeout

from skinapp import server
from skinapp.demo import start_demo
from workspace import accounts
from workspace.commands import HomeCommand
from workspace.errors import UserError
from workspace.models import Project


class Command(HomeCommand):
    help = "Start the web server, WebSockets and workers."
    has_result = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: loopback)")
        parser.add_argument("--port", type=int, default=8000, help="0 picks a free port (default: 8000)")
        parser.add_argument("--demo", action="store_true", help="add the demo project to an empty home")

    def run(self, **options: Any) -> None:
        if not settings.STATIC_ROOT.is_dir():
            raise UserError("The browser code has not been built. Run `make install`.")
        try:
            with FileLock(settings.HOME / "serve.lock", blocking=False):
                self.serve(options["host"], options["port"], options["demo"])
        except Timeout:
            raise UserError(f"skinapp already serves {settings.HOME} at {accounts.server_url()}.") from None

    def serve(self, host: str, port: int, demo: bool) -> None:
        listener = server.listen(host, port)
        accounts.remember_server_address(host, listener.getsockname()[1])
        if demo and not Project.objects.exists():
            start_demo()
        link = accounts.sign_in_url(accounts.operator())

        def announce() -> None:
            self.stdout.write(f"skinapp is running at {accounts.server_url()} (stop it with Ctrl-C).")
            self.stdout.write(f"Sign in with this one-time link: {link}")
            self.stdout.flush()

        server.serve(listener, announce)
