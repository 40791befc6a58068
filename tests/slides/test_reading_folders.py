import os

import pydicom

from slides.reading import find_slide_files
from tests.slides.slide_files import write_mrxs


def write_dicom_header(path, series):
    header = pydicom.Dataset()
    header.SOPClassUID = pydicom.uid.VLWholeSlideMicroscopyImageStorage
    header.SOPInstanceUID, header.SeriesInstanceUID = pydicom.uid.generate_uid(), series
    header.save_as(path, implicit_vr=True, enforce_file_format=True)


def found(folder):
    return [path.relative_to(folder).as_posix() for path in find_slide_files(folder)]


def test_a_folder_gives_its_slides_in_order_and_nothing_else(tmp_path):
    names = "b.SVS a.ndpi sub/c.png scan.isyntax cases.xlsx README .hidden.svs .trash/d.svs __MACOSX/e.svs"
    for name in names.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"broken")
    os.mkfifo(tmp_path / "pipe.svs")
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    assert found(tmp_path) == ["a.ndpi", "b.SVS", "scan.isyntax", "sub/c.png"]


def test_a_named_file_is_always_given(tmp_path):
    assert list(find_slide_files(tmp_path / "notes.txt")) == [tmp_path / "notes.txt"]


def test_a_slide_of_several_files_is_given_once(tmp_path):
    write_mrxs(tmp_path / "m.mrxs", [(0, 0)])
    (tmp_path / "v.vms").write_bytes(
        b"[Virtual Microscope Specimen]\r\nImageFile(1,0)=v 1.jpg\r\nMapFile=map.jpg\r\n"
    )
    for name in ("m/preview.jpg", "v 1.jpg", "map.jpg", "photo.jpg", "broken.dcm"):
        (tmp_path / name).touch()
    for name, series in (("a0.dcm", "1.1"), ("a1.dcm", "1.1"), ("1.2.840.1", "1.2"), ("IM0002", "1.2")):
        write_dicom_header(tmp_path / name, series)
    assert found(tmp_path) == ["1.2.840.1", "a0.dcm", "broken.dcm", "m.mrxs", "photo.jpg", "v.vms"]
