import itertools
import shutil

from playwright.sync_api import expect


def test_an_upload_that_is_cut_carries_on_after_a_reload(server, lab, synthetic, tmp_path):
    big = tmp_path / "big.tif"
    big.write_bytes(synthetic.path.read_bytes() + bytes(20 * 2**20))
    page, offsets, pieces = lab.page, [], itertools.count()
    page.on("dialog", lambda dialog: dialog.accept())
    page.on(
        "request",
        lambda request: request.method == "PATCH" and offsets.append(request.headers["upload-offset"]),
    )
    page.route("**/api/uploads/*/", lambda route: route.abort() if next(pieces) else route.continue_())
    page.goto(f"{server.url}/projects/{lab.id}/add-slides/")
    page.get_by_label("Choose files").set_input_files(big)
    expect(page.get_by_text("The connection was cut")).to_be_visible()

    page.reload()
    page.unroute("**/api/uploads/*/")
    offsets.clear()
    page.get_by_label("Choose files").set_input_files(big)
    expect(page.get_by_role("link", name="Open big.tif")).to_be_visible()
    assert offsets == [str(8 * 2**20), str(16 * 2**20)]


def test_a_folder_gives_each_slide_and_each_refusal(server, lab, shared):
    lab.page.goto(f"{server.url}/projects/{lab.id}/add-slides/")
    lab.page.get_by_label("Choose a folder").set_input_files(shared / "data/slides/format-fixtures")
    expect(lab.page.get_by_role("link", name="Open ")).to_have_count(5, timeout=60_000)
    expect(lab.page.locator(".job.failed").filter(has_text="small_dicom.dcm")).to_contain_text("DICOM")


def test_dicom_files_without_a_suffix_become_one_slide(server, lab, shared, tmp_path):
    for name, new in (("boxes_0.dcm", "IM0001"), ("boxes_1.dcm", "1.2.840.2")):
        shutil.copy(shared / "data/slides/format-fixtures/openslide-python" / name, tmp_path / new)
    lab.page.goto(f"{server.url}/projects/{lab.id}/add-slides/")
    lab.page.get_by_label("Choose a folder").set_input_files(tmp_path)
    expect(lab.page.locator("#uploads .job")).to_have_count(1)
    expect(lab.page.locator("#uploads").get_by_role("link", name="Open")).to_have_count(1)
