import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "skinapp.settings"
    try:
        execute_from_command_line(["skinapp", *sys.argv[1:]])
    except KeyboardInterrupt:
        sys.exit("Stopped.")
