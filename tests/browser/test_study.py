import csv
import io
import json
import re
import zipfile
from xml.etree import ElementTree

import httpx
from playwright.sync_api import expect

from tests.browser.gestures import drag, on_screen
from tests.live import eventually

DRAFT = re.compile(r"/studies/[^/]+/$")
SOCKET_OPENS = """(path) => new Promise((resolve) => Object.assign(
    new WebSocket(location.origin.replace("http", "ws") + path),
    {onopen: () => resolve(true), onclose: () => resolve(false)},
))"""
SIMULATE = """
from studies.simulating import simulate
from workspace.models import Project
print(simulate(Project.objects.get(pk={!r}), readers=8, cases=16, sets=1, events=500, effect=0).pk)
"""
SMALL = {"width": 1000, "height": 700}


def design(page):
    page.get_by_role("link", name="Studies").click()
    page.wait_for_url("**/studies/")
    page.get_by_label("Title of a new study").fill("Does the model help?")
    page.get_by_role("button", name="New study").click()
    page.wait_for_url(DRAFT)
    expect(page.get_by_role("button", name="Open the study")).to_be_disabled()
    page.get_by_role("button", name="Add cases").click()
    page.wait_for_url("**/choose/")
    page.get_by_role("button", name="Add all 2").click()
    page.wait_for_url(DRAFT)
    expect(page.get_by_role("button", name="Open the study")).to_be_enabled()
    page.locator("[name=design]").select_option("aided")
    expect(page.locator("#problems")).to_contain_text("Choose the model version")
    page.get_by_label("Washout").fill("0")
    page.get_by_role("button", name="Add a question").click()
    page.get_by_label("Question", exact=True).fill("Would you order a stain?")
    page.get_by_label("Choices").fill("Yes; No")
    page.get_by_label("Model version").select_option(index=1)
    page.get_by_role("button", name="Open the study").click()
    return page.get_by_label("Invitation link").input_value()


def enrol(page, name):
    page.get_by_label("Your position").select_option("expert")
    page.get_by_label("Years of experience").fill("12")
    page.get_by_label("Board certified").select_option("yes")
    page.get_by_label("Your name").fill(name)
    for field in page.locator("[type=password]").all():
        field.fill("a long secret phrase")
    page.get_by_label("agree to take part").check()
    page.get_by_role("button", name="Join the study").click()


def fill_in(page, room):
    page.get_by_label("Diagnosis").select_option("Melanoma in situ")
    page.get_by_label("Fairly sure").check()
    page.get_by_label("order a stain").select_option("No")
    page.get_by_role("button", name="Mark a region").click()
    drag(page, on_screen(page, room, 150, 150), on_screen(page, room, 500, 400))
    expect(page.locator("#regions li")).to_have_count(1)


def open_layers(page, server, room, aids):
    """Of every layer of every slide, those that the reader gets."""
    urls = [
        f"/tiles/{slide}/{name}.dzi" for slide, names in room["layers"].items() for name in ["image", *names]
    ]
    signed_in = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
    with httpx.Client(base_url=server.url, cookies=signed_in, timeout=60) as client:
        return {url for url in urls + aids if client.get(url).is_success}


def test_a_study_runs_from_its_design_to_its_closing(server, lab, new_page, synthetic):
    from skinapp.asgi import socket_routes

    code = f"from tests.studies.reading_room import furnish; furnish({lab.name!r}, {str(synthetic.path)!r})"
    furnished = server.run("shell", "--no-imports", "-c", code)
    assert furnished.returncode == 0, furnished.stderr
    room = json.loads(furnished.stdout)
    lab.page.set_viewport_size(SMALL)
    lab.page.on("dialog", lambda dialog: dialog.accept())
    lab.page.goto(f"{server.url}/projects/{lab.id}/")
    page = new_page(design(lab.page), viewport=SMALL, reduced_motion="reduce")
    loaded = []
    page.on("response", lambda response: response.ok and loaded.append(response.url))
    enrol(page, f"Reader {lab.name}")
    page.get_by_role("button", name="Read the first case").click()

    aids, arms = [], set()
    for position in (1, 2):
        expect(page.get_by_role("heading", level=1)).to_have_text(f"Case {position} of 2, round 1")
        fill_in(page, room)
        reading = json.loads(page.locator("#reading").text_content())
        overlays = page.request.get(f"{server.url}/api/study-readings/{reading['id']}/overlays/1/").text()
        aids = re.findall(r'"(/tiles/[^"]+)"', overlays)
        assert bool(aids) == reading["aided"]
        arms.add(reading["aided"])
        if position == 1:
            # Later, the tile server would still remember the first case for some seconds.
            images = {slide["dzi_url"] for slide in reading["slides"]}
            assert open_layers(page, server, room, aids) == {*images, *aids}
            for route in socket_routes:
                for pk in (lab.id, reading["slides"][0]["id"]):
                    assert not page.evaluate(SOCKET_OPENS, "/" + str(route.pattern).replace("<uuid:pk>", pk))
            page.get_by_role("link", name="Slide 2").click()
            page.wait_for_url("**/?slide=2")
            expect(page.get_by_label("Diagnosis")).to_have_value("Melanoma in situ")
            expect(page.get_by_label("Fairly sure")).to_be_checked()
            expect(page.locator("#regions")).to_have_text("Region 1 on slide 1")
        if reading["aided"]:
            expect(page.locator(".legend")).to_contain_text("Epidermis")
            # Asking the page lets Playwright deliver its events.
            eventually(lambda: page.title() and any(re.search(r"/aid-.*\.png", url) for url in loaded))
        expect(page.locator("#recording")).to_be_visible()
        page.get_by_role("button", name="Submit").click()
    assert arms == {True, False}
    expect(page.get_by_role("button", name="Read round 2")).to_be_visible()

    lab.page.reload()
    expect(lab.page.locator("#done")).to_have_text("2 of 4")
    lab.page.get_by_role("button", name="Close the study").click()
    expect(lab.page.locator("#study-readers")).to_contain_text("Did not finish")
    page.get_by_role("button", name="Read round 2").click()
    expect(page.get_by_text("The study has closed")).to_be_visible()


def test_a_researcher_changes_the_covariates_and_takes_the_figure_and_data_away(server, lab):
    made = server.run("shell", "--no-imports", "-c", SIMULATE.format(lab.id))
    assert made.returncode == 0, made.stderr
    page = lab.page
    page.set_viewport_size(SMALL)
    page.goto(f"{server.url}/studies/{made.stdout.strip()}/results/")
    expect(page.locator("#forest circle")).to_have_count(7)

    page.get_by_label("Certification").uncheck()
    page.get_by_label("Strict ROI time").check()
    page.get_by_role("button", name="Fit again").click()
    expect(page.locator("#forest svg")).to_contain_text("Strict ROI time")
    with page.expect_download() as figure:
        page.locator("#forest button").click()
    words = " ".join(ElementTree.parse(figure.value.path()).getroot().itertext())
    assert "Simulated readers" in words and "per minute" in words

    with page.expect_download() as export:
        page.get_by_text("Export data and R script").click()
    with zipfile.ZipFile(export.value.path()) as archive:
        assert archive.read("events.csv").count(b"\n") == 1 + 500
        model = next(csv.DictReader(io.StringIO(archive.read("models.csv").decode("utf-8-sig"))))
    assert model["formula"] == "correct ~ total_seconds + years_experience + (1 | reader) + (1 | case)"
    expect(page.locator("#models tbody td").nth(1)).to_have_text(f"{float(model['odds_ratio']):.2f}")
