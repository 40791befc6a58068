from argparse import ArgumentParser
from typing import Any

from workspace.commands import HomeCommand
from workspace.jobs import Queue, Resident
from workspace.jobs.worker import work


class Command(HomeCommand):
    help = "Run jobs from one queue. `serve` starts a worker for each queue by itself."
    has_result = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=[*Queue.values, *Resident.values], required=True)
        parser.add_argument("--parent", type=int, help="stop when this process is no longer the parent")

    def run(self, **options: Any) -> None:
        work(options["queue"], options["parent"])
