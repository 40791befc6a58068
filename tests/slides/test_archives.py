import shutil
import stat
import zipfile
from types import SimpleNamespace

import pytest

from slides.reading import SlideError, archives, extract_archive, find_slide_files, inspect_slide
from tests.slides.slide_files import write_mrxs


def zipped(tmp_path, *entries, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(tmp_path / "slides.zip", "w", compression) as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return tmp_path / "slides.zip"


def assert_refused(archive, cause, error=SlideError, progress=lambda _: None):
    with pytest.raises(error, match=cause):
        extract_archive(archive, archive.parent / "out", progress)
    assert list(archive.parent.iterdir()) == [archive]


def test_a_zipped_mrxs_unpacks_into_a_slide(tmp_path):
    write_mrxs(tmp_path / "lab/case/slide.mrxs", [(1, 1)])
    shutil.make_archive(tmp_path / "slides", "zip", tmp_path / "lab")
    (tmp_path / "out").mkdir()
    reports = []
    extract_archive(tmp_path / "slides.zip", tmp_path / "out", reports.append)
    assert [inspect_slide(path).format for path in find_slide_files(tmp_path / "out")] == ["mirax"]
    assert reports == sorted(reports) and reports[-1] == 1


def test_backslashes_from_windows_make_folders(tmp_path):
    extract_archive(zipped(tmp_path, ("case\\a.svs", b"x")), tmp_path / "out", lambda _: None)
    assert (tmp_path / "out/case/a.svs").read_bytes() == b"x"


@pytest.mark.parametrize("name", ["../a.svs", "a/../../b.svs", "..\\a.svs", "C:a.svs", "{folder}/a.svs"])
def test_a_path_that_escapes_is_refused(tmp_path, name):
    assert_refused(zipped(tmp_path, ("fine.svs", b"x"), (name.format(folder=tmp_path), b"x")), "outside")


def test_a_symbolic_link_is_refused(tmp_path):
    link = zipfile.ZipInfo("link.svs")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert_refused(zipped(tmp_path, (link, "../slides.zip")), "symbolic link")


def test_a_bomb_is_refused(tmp_path):
    assert_refused(zipped(tmp_path, ("a.svs", bytes(40 << 20))), "bomb")


def test_a_bomb_that_understates_its_size_is_refused(tmp_path):
    archive = zipped(tmp_path, ("a.svs", bytes(40 << 20)))
    archive.write_bytes(archive.read_bytes().replace((40 << 20).to_bytes(4, "little"), b"\x10\0\0\0"))
    assert_refused(archive, "damaged")


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_FILES", 2)
    assert_refused(zipped(tmp_path, ("a", b""), ("b", b""), ("c", b"")), "more than 2 files")


def test_an_encrypted_archive_is_refused(tmp_path):
    archive = zipped(tmp_path, ("a.svs", b"x"))
    content = bytearray(archive.read_bytes())
    content[content.index(b"PK\1\2") + 8] |= 1
    archive.write_bytes(content)
    assert_refused(archive, "encrypted")


def test_a_truncated_archive_is_refused(tmp_path):
    archive = zipped(tmp_path, ("a.svs", b"x" * 100))
    archive.write_bytes(archive.read_bytes()[:-30])
    assert_refused(archive, "truncated")


def test_unusual_compression_is_refused(tmp_path):
    assert_refused(zipped(tmp_path, ("a.svs", b"x"), compression=zipfile.ZIP_BZIP2), "compression")


def test_a_clash_of_names_leaves_nothing(tmp_path):
    assert_refused(zipped(tmp_path, ("a", b"x"), ("a/b.svs", b"x")), "one name")


def test_too_little_disk_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    assert_refused(zipped(tmp_path, ("a.svs", b"x")), "too full")


def test_cancelling_leaves_nothing(tmp_path):
    def cancel(_):
        raise RuntimeError("cancelled")

    assert_refused(zipped(tmp_path, ("a.svs", b"x")), "cancelled", RuntimeError, cancel)
