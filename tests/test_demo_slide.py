import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

from skinapp import demo
from workspace import jobs
from workspace.models import Job


def test_the_demo_adds_the_public_slide_when_it_can_be_downloaded(db, shared, monkeypatch):
    files = partial(SimpleHTTPRequestHandler, directory=shared / "data/slides/aperio-jpeg-cmu1-skin")
    with HTTPServer(("127.0.0.1", 0), files) as mirror:
        threading.Thread(target=mirror.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{mirror.server_port}/{demo.PUBLIC_SLIDE}"
        monkeypatch.setenv("SKINAPP_DEMO_SLIDE_URL", url)
        demo.start_demo()
        download = Job.objects.get(kind=demo.fetch_public_slide.name)
        assert jobs.wait(download) == {}
    assert download.project.slides.get().name == demo.PUBLIC_SLIDE
