"""What every `skinapp` command shares."""

import json
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandParser
from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock

from workspace import accounts, jobs
from workspace.errors import UserError, explain
from workspace.models import Job, Project


class HomeCommand(BaseCommand):
    """Prepares the home, calls `run`, and prints its result as JSON or through `describe`."""

    requires_system_checks = []
    has_result = True
    needs_database = True
    # `run` may fill this to print its result and still exit with an error.
    partial_failure = ""

    def __init__(self) -> None:
        super().__init__()
        self._began = timezone.now()

    def run(self, **options: Any) -> Any:
        raise NotImplementedError

    def describe(self, result: Any) -> str:
        return json.dumps(result, cls=DjangoJSONEncoder, indent=2)

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)

        def refuse(message: str) -> NoReturn:
            parser.exit(2, f"Error: {message}. See `{parser.prog} --help`.\n")

        parser.error = refuse  # type: ignore[method-assign]
        if self.has_result:
            parser.add_argument("--json", action="store_true", help="print the result as one JSON document")
        return parser

    def handle(self, **options: Any) -> None:
        self.stderr.style_func = str
        try:
            if self.needs_database:
                migrate_home()
            result = self.run(**options)
        except Exception as error:
            if message := explain(error):
                sys.exit(f"Error: {message}")
            raise
        if self.has_result:
            as_json = options["json"]
            self.stdout.write(json.dumps(result, cls=DjangoJSONEncoder) if as_json else self.describe(result))
        if self.partial_failure:
            sys.exit(f"Error: {self.partial_failure}")

    def wait(self, job: Job) -> Any:
        """Show a job's progress until it ends, and return its result. Ctrl-C cancels it."""
        shown_at = 0.0

        def show(job: Job) -> None:
            nonlocal shown_at
            if time.monotonic() - shown_at > 3:
                shown_at = time.monotonic()
                self.stderr.write(f"{job.title}: {job.progress:.0%} {job.status}")

        try:
            with _any_stop_as_ctrl_c():
                return jobs.wait(job, show)
        except KeyboardInterrupt:
            # An older job is someone else's, which this command only joined.
            if job.created_at >= self._began:
                jobs.cancel(job)
            raise


@contextmanager
def _any_stop_as_ctrl_c() -> Iterator[None]:
    # A signal that is ignored, as under nohup, stays so.
    fatal = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def migrate_home() -> None:
    with FileLock(settings.HOME / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False)


def _find_project(name: str) -> Project | None:
    return Project.objects.filter(name__iexact=accounts.clean_name(name)).first()


@transaction.atomic
def named_project(name: str) -> Project:
    """The project of that name, in any letter case, created if it is new."""
    return _find_project(name) or accounts.create_project(name)


def existing_project(name: str) -> Project:
    """For a command that could do nothing with a new project, so that the name must be a slip."""
    if project := _find_project(name):
        return project
    known = ", ".join(Project.objects.values_list("name", flat=True))
    advice = f"Choose from: {known}." if known else "Add slides to it first."
    raise UserError(f"There is no project called “{name.strip()}”. {advice}")
