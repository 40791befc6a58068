import json
import zipfile

from playwright.sync_api import expect
from shapely import Point, box

from tests.annotations.exchanging import feature, saved

INKED = "canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"


def test_a_file_is_previewed_mapped_imported_and_exported(server, bench, tmp_path):
    page, shapes_url = bench.page, f"/api/slides/{bench.slide['id']}/shapes/"
    names = ["Tumor", "<b>Stroma</b>", "Look", "Pen"]
    features = [feature(box(100 * i, 50, 100 * i + 80, 150), name) for i, name in enumerate(names)]
    page.get_by_label("Import or export annotations").click()
    page.get_by_label("Choose a file").set_input_files(saved(tmp_path, "<html/>"))
    expect(page.get_by_role("alert")).to_contain_text("not a file of annotations")
    page.get_by_label("Choose a file").set_input_files(
        saved(tmp_path, [*features, feature(Point(-9, 0), "Pen")])
    )
    page.get_by_label("Import Tumor as").select_option(label="Dermal nest")
    page.get_by_label("Import Look as").select_option(label="Regions of interest")
    page.get_by_label("Import Pen as").select_option(label="Leave out")
    page.get_by_label("New label for <b>Stroma</b>").fill("Scar")
    expect(page.get_by_text("2 shapes left out (number 4 to 5 in the file)")).to_be_visible()
    assert page.locator("canvas").evaluate(INKED)
    assert bench.api.get(shapes_url).json()["shapes"] == []
    page.get_by_role("button", name="Import 3 shapes").click()
    expect(page.get_by_text("Imported 3 shapes.")).to_be_visible()

    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    exported = [each["properties"] for each in json.loads(download.value.path().read_text())["features"]]
    assert [each.get("classification", {}).get("name") for each in exported] == ["Dermal nest", "Scar", None]
    assert exported[2]["metadata"]["skinapp_kind"] == "roi"

    cells = [feature(box(10 * i, 300, 10 * i + 8, 308), "Immune", objectType="cell") for i in range(2)]
    page.get_by_label("Choose a file").set_input_files(saved(tmp_path, cells))
    page.get_by_label("as a set of cells").uncheck()
    expect(page.get_by_label("Import Immune as")).to_be_visible()
    page.get_by_label("as a set of cells").check()
    page.get_by_role("button", name="Import 2 cells").click()
    expect(page.get_by_text("Imported 2 cells.")).to_be_visible()

    page.get_by_role("link", name="Export the whole project").click()
    page.get_by_label("Measurements table").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export the project").click()
    assert zipfile.ZipFile(download.value.path()).read("measurements.csv").count(b"\n") == 4
