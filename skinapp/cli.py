import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "skinapp.settings"
    # With a core taken by the viewer, torch's spinning threads make training over four times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    try:
        execute_from_command_line(["skinapp", *sys.argv[1:]])
    except KeyboardInterrupt:
        sys.exit("Stopped.")
