"""A throw-away skinapp that holds the benchmark's slides."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.tile_peers.load import Endpoint
from benchmarks.tile_peers.servers import tile_path
from tests.live import Server, eventually

# Import would recognise the copies as one slide. Links keep them apart without filling the disk.
_REGISTER_COPIES = """
import json, uuid
from slides.models import Slide
slide, ids = Slide.objects.get(pk="{id}"), []
for number in range({count}):
    slide.pk, slide._state.adding = uuid.uuid4(), True
    slide.source, slide.fingerprint = f"copies/{{number}}.svs", str(number)
    slide.save()
    ids.append(str(slide.pk))
print(json.dumps(ids))
"""


class Installation:
    def __init__(self, home: Path, slides: list[Path]) -> None:
        # The run must not touch a real installation's database or queue.
        self._server = server = Server(home, env={"DATABASE_URL": "", "REDIS_URL": ""})
        self._token = server.add_user("viewer", "bench", "expert")["token"]
        imported = server.command("import_slides", *slides, "--project", "bench")
        self._ids = {slide["name"]: slide["id"] for slide in imported}

    def add_copies(self, path: Path, count: int) -> list[str]:
        """Register one file under many paths, and return the new slides' names."""
        (self._server.home / "copies").mkdir()
        for number in range(count):
            (self._server.home / "copies" / f"{number}.svs").symlink_to(path)
        script = _REGISTER_COPIES.format(id=self._ids[path.name], count=count)
        ids: list[str] = json.loads(self._server.run("shell", "--no-imports", "-c", script).stdout)
        self._ids |= {slide_id: slide_id for slide_id in ids}
        return ids

    @contextmanager
    def serving(self, layer: str = "image") -> Iterator[Endpoint]:
        with self._server as server:
            # Workers that are still starting would compete for the cores.
            workers = eventually(server.workers)
            eventually(lambda: all(worker.cpu_percent(0.1) < 20 for worker in workers.values()))
            yield Endpoint(
                server.port,
                [server.process.pid],
                lambda name, tile: f"/tiles/{self._ids[name]}/{layer}_files/{tile_path(tile)}",
                f"Authorization: Token {self._token}\r\n",
            )
