import csv
import datetime
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slides.sheets import tables
from slides.sheets.columns import meaning_of
from slides.sheets.tables import read_table
from slides.sheets.values import Values
from workspace.errors import UserError


def workbook(rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t|")
def test_a_csv_file_is_read_below_its_title_with_the_row_numbers_of_a_spreadsheet(encoding, separator):
    text = "Cases, 2024\r\n\r\nSlide ID#Site\r\nMüller#Rücken \r\n#\r\nb#Arm\r\n".replace("#", separator)
    table = read_table(text.encode(encoding))
    assert (table.header, table.rows) == (
        ["Slide ID", "Site"],
        [(4, ["Müller", "Rücken"]), (6, ["b", "Arm"])],
    )


@given(st.lists(st.text('ab,;"é ', min_size=1).map(lambda text: " ".join(f"x{text}".split())), min_size=1))
def test_whatever_a_csv_writer_wrote_is_read_back(sites):
    rows = [[str(number), site] for number, site in enumerate(sites)]
    csv.writer(file := io.StringIO(), delimiter=";").writerows([["slide", "site"], *rows])
    assert [cells for _, cells in read_table(file.getvalue().encode()).rows] == rows


def test_a_workbook_gives_numbers_as_they_show_and_merged_cells_to_every_row():
    def change(sheet):
        sheet["C2"].number_format = "0000"
        sheet.merge_cells("B2:B3")
        sheet.parent.create_sheet("Read me", 0).append(["About this file"])

    table = read_table(workbook([["Slide", "Case", "Patient"], [12.0, "S1", 7], ["b"]], change))
    assert table.rows == [(2, ["12", "S1", "0007"]), (3, ["b", "S1"])]
    assert (table.worksheet, table.worksheets) == ("Sheet", ["Read me", "Sheet"])


@pytest.mark.parametrize("value", [datetime.date(2024, 1, 3), "03-Jan", "1.23457E+11", 1.2e17, "#REF!"])
def test_a_name_that_excel_has_spoilt_is_refused(value):
    [(_, cells)] = read_table(workbook([["Slide", "Case"], ["a", value]])).rows
    with pytest.raises(UserError, match="Format the column as text"):
        Values([]).read("case", cells[1])


def test_values_are_normalised():
    read = Values(["Giemsa"]).read
    assert {read("stain", text) for text in ["HE", "h&e", "H & E", "H+E", "Haematoxylin and eosin"]} == {
        "H&E"
    }
    assert [read("stain", text) for text in ["sox-10", "GIEMSA", "HES"]] == ["SOX10", "Giemsa", "HES"]
    assert [read("age", text) for text in ["45.0", "45,5", "45 yrs", "0", "n/a"]] == [45, 45, 45, 0, None]
    assert [read("sex", "F"), read("patient", "12.0"), read("level", "1.5")] == ["female", "12", "1.5"]


def test_headings_are_known_in_many_spellings():
    headings = [
        "File name",
        "ACCESSION #",
        "patient_id",
        "Final Dx",
        "MPATH-Dx 2.0",
        "MPATH-Dx",
        "Clark level",
    ]
    assert [*map(meaning_of, headings)] == ["slide", "case", "patient", "diagnosis", "class_2", "class", ""]


def bomb():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * 2**21)
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "refusal"),
    [
        (lambda: b"", "no rows|cannot be read"),
        (lambda: b"slide,case\n", "no rows"),
        (lambda: b"\x89PNG\0\0\1", "cannot be read"),
        (lambda: b'slide,site\na,"arm\nb,leg\nc,back\n', "Row 2 opens a quotation mark"),
        (lambda: b'slide,case,site\na,"S1,arm\nb,S2,leg\n', "Row 2 opens a quotation mark"),
        (lambda: workbook([["slide"], ["a"]])[:-200], "damaged"),
        (lambda: b"slide\n" + b"a\n" * 101_000, "more than 100,000 rows"),
        (lambda: b" " * (tables.MAX_BYTES + 1), "larger than 20 MB"),
        (lambda: workbook([["slide"]], lambda sheet: sheet.cell(900_000, 16_000, "x")), "200 columns"),
        (bomb, "unpacks to over"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(make, refusal, monkeypatch):
    monkeypatch.setattr(tables, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(UserError, match=refusal):
        read_table(make())
