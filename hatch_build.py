"""Builds the browser code into the wheel, so that an installed skinapp needs no Node."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BrowserCode(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install serves static/dist from the checkout, where make builds it.
        if version == "editable":
            return
        npm = shutil.which("npm")
        if npm is None:
            raise RuntimeError("Building skinapp needs Node.js 20 or newer. A built wheel does not.")
        if not Path(self.root, "node_modules").is_dir():
            subprocess.run([npm, "ci"], cwd=self.root, check=True)
        subprocess.run([npm, "run", "build", "--", "--clean"], cwd=self.root, check=True)
        build_data["force_include"] |= {"static/dist": "skinapp/static", "templates": "skinapp/templates"}
