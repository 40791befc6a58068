import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)


def find_chromium(playwright):
    # The headless shell opens a window for a quarter of the full browser's work.
    first = os.environ.get("SKINAPP_CHROMIUM", "chromium-headless-shell")
    names = [first, "chromium", "chromium-browser", "google-chrome"]
    if system := next(filter(None, map(shutil.which, names)), None):
        return system
    own = Path(playwright.chromium.executable_path)
    if not own.exists():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=False)
    if not own.exists():
        pytest.fail("No browser. Install Chromium (`sudo apt-get install chromium`) or set SKINAPP_CHROMIUM.")
    return own


# Not for the whole session: while Playwright's event loop runs, Django refuses database calls.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(playwright))


@pytest.fixture
def new_page(browser):
    """Opens a URL in a browser profile of its own. A script error on any page fails the test."""
    contexts, errors = [], []

    def open_page(url, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1400, "height": 850}, **options}))
        contexts[-1].on("weberror", lambda error: errors.append(error.error))
        page = contexts[-1].new_page()
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def lab(server, new_page):
    """A new project on the shared server: its `name` and `id`, and its admin's `page` and `api`."""
    name = uuid.uuid4().hex[:8]
    admin = server.add_user(f"admin-{name}", name, "admin")
    api = server.client(admin["token"])
    [project] = api.get("/api/projects/").json()
    return SimpleNamespace(name=name, id=project["id"], api=api, page=new_page(admin["sign_in_url"]))


@pytest.fixture
def bench(server, lab, synthetic):
    """`lab`, with the synthetic `slide` open in the workbench."""
    [lab.slide] = server.command("import_slides", synthetic.path, "--project", lab.name)
    lab.page.goto(f"{server.url}/slides/{lab.slide['id']}/")
    expect(lab.page.locator("#zoom")).not_to_be_empty()
    return lab
