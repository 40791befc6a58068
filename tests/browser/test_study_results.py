import csv
import io
import zipfile
from xml.etree import ElementTree

from playwright.sync_api import expect

SIMULATE = """
from studies.simulating import simulate
from workspace.models import Project
print(simulate(Project.objects.get(pk={!r}), readers=8, cases=16, sets=1, events=2000, effect=0).pk)
"""


def test_a_researcher_changes_the_covariates_and_takes_the_figure_and_data_away(server, lab):
    made = server.run("shell", "--no-imports", "-c", SIMULATE.format(lab.id))
    assert made.returncode == 0, made.stderr
    page = lab.page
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
        assert archive.read("events.csv").count(b"\n") == 1 + 2000
        model = next(csv.DictReader(io.StringIO(archive.read("models.csv").decode("utf-8-sig"))))
    assert model["formula"] == "correct ~ total_seconds + years_experience + (1 | reader) + (1 | case)"
    expect(page.locator("#models tbody td").nth(1)).to_have_text(f"{float(model['odds_ratio']):.2f}")
