"""The real store, outbox and socket in three browsers, against a server that is killed."""

import random
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from tests.live import Server, eventually

ROOT = Path(__file__).resolve().parents[2]
CLIENT = """
import { LiveSocket } from "./static/src/lib/socket";
import { ShapeStore } from "./static/src/marks/store";
window.open_ = (slide) => { window.store = new ShapeStore(slide, new LiveSocket(`/ws/slides/${slide}/`)); };
"""
# Returns whether the note was used, which it is by an added or a changed shape.
ACT = """([action, pick, note]) => {
  const shapes = [...store.shapes.values()].sort((a, b) => a.note.localeCompare(b.note));
  const shape = shapes[pick % Math.min(3, shapes.length)];
  if (action === "delete") return void (shape && store.edit([{ shape: shape.id, state: null }]));
  if (action === "change" && shape) store.edit([{ shape: shape.id, state: { ...shape, note } }]);
  else store.add({ kind: "mark", label: null, note, geometry: { type: "Point", coordinates: [pick, 1] } });
  return true;
}"""
STATE = """store.outbox.pending.length ? null
  : [...store.shapes.values()].map((s) => [s.id, s.note, s.stack]).sort()"""


@pytest.mark.parametrize("seed", [1])
def test_clients_that_edit_disconnect_retry_and_meet_a_restart_end_in_agreement(
    home, synthetic, new_page, seed
):
    bundle = subprocess.run(
        [ROOT / "node_modules/.bin/esbuild", "--bundle"],
        input=CLIENT,
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    chance, notes = random.Random(seed), []
    with Server(home) as server:
        [slide] = server.command("import_slides", synthetic.path, "--project", "Sync")
        users = [server.add_user(name, "Sync", "expert") for name in "abc"]
        pages = [new_page(user["sign_in_url"]) for user in users]

        def load(page):
            # A page with no script of ours, so that the client below is the only one.
            page.goto(f"{server.url}/health")
            page.evaluate("document.body.innerHTML = '<div id=toasts></div>'")
            page.add_script_tag(content=bundle)
            page.evaluate("slide => open_(slide)", slide["id"])
            page.evaluate("store.outbox.restored")

        def lose_replies(page):
            page.evaluate("""() => {
              window.realFetch ??= fetch;
              window.fetch = async (...request) => { await realFetch(...request); throw new Error("lost"); };
            }""")

        def mend(page):
            page.context.set_offline(False)
            page.evaluate(
                "() => { if (window.realFetch) window.fetch = realFetch; return store.outbox.flush(); }"
            )

        for page in pages:
            load(page)
        for step in range(150):
            page = chance.choice(pages)
            action = chance.choices(
                ["add", "change", "delete", "offline", "lose", "mend", "reload"], [4, 8, 1, 1, 1, 2, 0.5]
            )[0]
            if step == 70:
                server.process.kill()
                server.process.wait()
            elif step == 90:
                server.start()
            elif action == "offline":
                page.context.set_offline(True)
            elif action == "lose":
                lose_replies(page)
            elif action == "mend":
                mend(page)
            elif action == "reload":
                if not 70 <= step <= 90:
                    page.wait_for_timeout(100)
                    page.context.set_offline(False)
                    load(page)
            elif page.evaluate(ACT, [action, chance.randrange(1000), f"note {step}"]):
                notes.append(f"note {step}")
        for page in pages:
            mend(page)

        def agreed():
            states = [page.evaluate(STATE) for page in pages]
            saved = (
                server.client(users[0]["token"]).get(f"/api/slides/{slide['id']}/shapes/").json()["shapes"]
            )
            return states == [sorted([shape["id"], shape["note"], shape["stack"]] for shape in saved)] * 3

        eventually(agreed, 45)
    with closing(sqlite3.connect(home / "skinapp.sqlite3")) as database:
        stored = Counter(
            note for (note,) in database.execute("SELECT note FROM annotations_shape WHERE NOT deleted")
        )
        [(conflicts,)] = database.execute(
            "SELECT count(*) FROM annotations_operation WHERE conflicts != '[]'"
        )
    assert stored == Counter(notes)
    assert conflicts > 3, "the run was too gentle to show anything"
