"""The wheel, built from a copy so that the checkout's static/dist stays as it is."""

import ast
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import httpx

from tests.live import Server

ROOT = Path(__file__).resolve().parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]


def test_the_wheel_serves_the_viewer_from_another_folder_without_node(home, synthetic, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in [*PACKAGES, "static", "templates"]:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("dist", "__pycache__"))
    for file in [
        "pyproject.toml",
        "hatch_build.py",
        "package.json",
        "tsconfig.json",
        "README.md",
        ".gitignore",
    ]:
        shutil.copy(ROOT / file, source)
    (source / "node_modules").symlink_to(ROOT / "node_modules")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "--target", "wheel"], cwd=source, check=True)
    [wheel] = source.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    shutil.rmtree(source)

    # The wheel comes first on the path, ahead of any editable install of the checkout.
    env = {"PYTHONPATH": str(site), "PATH": ""}
    server = Server(home, program=[sys.executable, "-m", "skinapp"], env=env)
    [slide] = server.command("import_slides", synthetic.path, "--project", "First")
    with server, httpx.Client(base_url=server.url, follow_redirects=True) as browser:
        browser.get(server.sign_in_url)
        page = browser.get(f"/slides/{slide['id']}/").raise_for_status().text
        files = re.findall(r'"/static/([^"]+)"', page)
        assert {"app.css", "workbench.js"} <= set(files)
        for file in files:
            assert browser.get(f"/static/{file}").content == (site / "skinapp/static" / file).read_bytes()
        browser.get(slide["dzi_url"].replace(".dzi", "_files/8/0_0.jpeg")).raise_for_status()


def test_every_library_that_is_imported_is_a_dependency():
    def normal(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    imported = set()
    for file in (file for package in PACKAGES for file in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    declared = set(map(normal, PYPROJECT["project"]["dependencies"]))
    owners = packages_distributions()
    libraries = imported - sys.stdlib_module_names - set(PACKAGES)
    assert {name for name in libraries if declared.isdisjoint(map(normal, owners[name]))} == set()
