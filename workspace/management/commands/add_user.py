from argparse import ArgumentParser
from typing import Any

from workspace import accounts
from workspace.commands import HomeCommand, named_project
from workspace.models import Role


class Command(HomeCommand):
    help = "Give a new or existing user a role in a project, a one-time sign-in link and an API token."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--project", required=True)
        parser.add_argument("--role", type=str.lower, choices=Role.values, required=True)

    def run(self, **options: Any) -> dict[str, str]:
        user = accounts.find_or_create_user(options["name"])
        accounts.set_role(named_project(options["project"]), user, Role(options["role"]))
        return {
            "sign_in_url": accounts.sign_in_url(user),
            "token": accounts.issue_token(user, "Made by add_user"),
        }

    def describe(self, result: dict[str, str]) -> str:
        return f"One-time sign-in link: {result['sign_in_url']}\nAPI token: {result['token']}"
