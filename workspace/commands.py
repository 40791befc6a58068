"""What every `skinapp` command shares."""

import json
import sys
import time
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandParser
from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from workspace import accounts, jobs
from workspace.errors import explain
from workspace.models import Job, Project


class HomeCommand(BaseCommand):
    """Prepares the home, calls `run`, and prints its result as JSON or through `describe`."""

    requires_system_checks = []
    has_result = True
    # `run` may fill this to print its result and still exit with an error.
    partial_failure = ""

    def run(self, **options: Any) -> Any:
        raise NotImplementedError

    def describe(self, result: Any) -> str:
        return json.dumps(result, cls=DjangoJSONEncoder, indent=2)

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        if self.has_result:
            parser.add_argument("--json", action="store_true", help="print the result as one JSON document")
        return parser

    def handle(self, **options: Any) -> None:
        self.stderr.style_func = str
        try:
            migrate_home()
            result = self.run(**options)
        except KeyboardInterrupt:
            sys.exit("Stopped.")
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
            return jobs.wait(job, show)
        except KeyboardInterrupt:
            jobs.cancel(job)
            raise


def migrate_home() -> None:
    with FileLock(settings.HOME / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False)


@transaction.atomic
def named_project(name: str) -> Project:
    """The project of that name, in any letter case, created if it is new."""
    return Project.objects.filter(name__iexact=name.strip()).first() or accounts.create_project(name)
