"""Workbooks of steps, and peak lists."""

import io
import zipfile
from datetime import datetime

import pytest
import xlsxwriter

from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.formats.read import bytes_reader
from curlyarrow.train.pathways.question import Question, peaks_in, questions_in
from support import PROTONATION, ROOT, SN2

TRANSFER = "[Na:1].[Cl:2]>>[Na+:1].[Cl-:2]"


def mzs_in(file, data):
    return [peak.mz for peak in peaks_in(file, data)]


def workbook(rows, more=lambda book, sheet: None):
    """A cell is a value, or a value and its number format."""
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for line, row in enumerate(rows):
            for column, cell in enumerate(row):
                value, code = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.write(line, column, value, book.add_format({"num_format": code}))
        more(book, sheet)
    return buffer.getvalue()


def read(data, name="a.xlsx"):
    reader = bytes_reader(name, data, announce=(remarks := []).append)
    assert list(reader()) == list(reader())
    return list(reader()), remarks


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (2.5e-11, "General", "2.5e-11"),
        (2.5e-11, 11, "2.50E-11"),
        (2.5e-11, "0.00", "0.000000000025"),
        (0.1 + 0.2, "General", "0.3"),
        (123456789012345, 0, "123456789012345"),
        (42, "00000", "00042"),
        (-78, '0 "°C"', "-78 °C"),
        (0.853, 9, "85.3%"),
        (1234.5, "#,##0.00;[Red](#,##0.00)", "1234.50"),
        (64175, "0-00-0", "64-17-5"),
        (datetime(7440, 9, 7), "yyyy-mm-d", "7440-09-7"),
        (datetime(2027, 3, 4), 14, "2027-03-04"),
        (datetime(2027, 3, 4, 5, 6), "d mmmm yyyy hh:mm", "4 March 2027 05:06"),
        (1.25, "[h]:mm", "30:00"),
        (True, 0, "TRUE"),
        (" a\r\nb_x0041_ ", 0, " a\r\nb_x0041_ "),
    ],
)
def test_a_cell_reads_as_it_is_shown_but_is_never_rounded(value, code, text):
    (record,), _ = read(workbook([["step", "x"], [SN2, (value, code)]]))
    assert record.metadata == {"x": text}


@pytest.mark.parametrize("date", [(datetime(2027, 1, 2), 16), (datetime(2027, 2, 1), 14), "Jan-02", "1/2/2027"])
def test_an_arrow_that_became_a_date_is_recovered_only_if_it_gives_the_products(date):
    (fitting, other), remarks = read(workbook([["rxn", "arrows"], [TRANSFER, date], [SN2.split()[0], date]]))
    assert (fitting.text, fitting.problem, len(remarks)) == (f"{TRANSFER} 1-2", None, 1)
    assert "has made a date" in other.problem


def test_what_is_hidden_is_announced_once():
    def hide(book, sheet):
        sheet.set_row(2, options={"hidden": True})
        old = book.add_worksheet("old")
        old.write(0, 0, PROTONATION)
        old.hide()

    records, remarks = read(workbook([["step"], [SN2], [SN2]], hide))
    assert [record.text for record in records] == [SN2, SN2]
    assert len(remarks) == 2 and "hidden sheet 'old'" in remarks[0] and "1 row that the sheet hides" in remarks[1]


def test_a_merged_cell_belongs_to_each_of_its_rows():
    data = workbook([["step", "mechanism"], [SN2], [PROTONATION]], lambda _, sheet: sheet.merge_range("B2:B3", "A"))
    assert [record.metadata for record in read(data)[0]] == [{"mechanism": "A"}] * 2


def test_a_page_of_notes_beside_the_steps_is_not_imported():
    data = workbook([["step"], [SN2]], lambda book, _: book.add_worksheet("key").write(0, 0, "order I>Br>Cl"))
    records, remarks = read(data)
    assert [record.text for record in records] == [SN2] and "'key'" in remarks[0]


@pytest.mark.parametrize("cell", ["XFD5000", "XFD1048576", "A1048576", "XFD1", "XFD2"])
def test_a_stray_cell_costs_nothing(cell):
    records, _ = read(workbook([["step"], [SN2]], lambda _, sheet: sheet.write(cell, "x")))
    assert (records[0].text, len(records)) == (SN2, 2 if cell.startswith("A") else 1)


def test_a_column_of_stray_cells_is_refused():
    with pytest.raises(CurlyarrowError, match="cells far from the table"):
        read(workbook([["step"], [SN2]], lambda _, sheet: sheet.write_column("XFD1", ["x"] * 4000)))


def ods(rows):
    spaces = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("o", "t", "x", "s"))
    content = f"""<o:document-content {spaces}>
        <s:style s:name="off"><s:table-properties t:display="false"/></s:style>
        <o:body><o:spreadsheet><t:table t:name="steps">{rows}</t:table>
        <t:table t:name="old" t:style-name="off"><t:table-row>{cell("CI.[OH-]>>CO.[I-]")}</t:table-row></t:table>
        </o:spreadsheet></o:body></o:document-content>"""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("content.xml", content)
    return buffer.getvalue()


def cell(text, attributes=""):
    return f"<t:table-cell {attributes}><x:p>{text}</x:p></t:table-cell>"


def test_xls_and_ods_read_as_xlsx_does():
    step, number = cell("CBr.[OH-]>>CO.[Br-]"), 'o:value-type="float" o:value="{}"'.format
    rows = [
        "".join(map(cell, ["reaction", "mechanism", "lot", "rate"])),
        step + cell("SN2", 't:number-rows-spanned="2"') + cell("00042", number(42)) + cell("0.00", number(2.5e-11)),
        step + '<t:covered-table-cell/><t:table-cell t:number-columns-repeated="16000"/>',
    ]
    blank = '<t:table-row t:number-rows-repeated="1048000"><t:table-cell/></t:table-row>'
    files = {
        "a.ods": ods("".join(f"<t:table-row>{row}</t:table-row>" for row in rows) + blank),
        "a.xls.gz": (ROOT / "tests/fixtures/formatted.xls.gz").read_bytes(),
    }
    for name, data in files.items():
        records, (remark,) = read(data, name)
        assert [r.metadata for r in records] == [
            {"mechanism": "SN2", "lot": "00042", "rate": "2.5e-11"},
            {"mechanism": "SN2"},
        ]
        assert "hidden sheet 'old'" in remark


def test_a_cell_repeated_over_a_whole_sheet_is_refused():
    everywhere = cell("x", 't:number-columns-repeated="16000"')
    with pytest.raises(CurlyarrowError, match="too large"):
        read(ods(f'<t:table-row t:number-rows-repeated="1000000">{everywhere}</t:table-row>'), "a.ods")


@pytest.mark.parametrize(
    "text",
    [
        "row ID,row m/z,row retention time,s1.mzML Peak area,\n1,{},1.2,5500,\n2,{},1.4,300,",
        "Mass,m/z\n60.0211,{}\n62.0357,{}",
        "Peak,Calc. m/z,Meas. m/z,m/z error (ppm)\n1,59.0133,{},2\n2,61.0290,{},3",
        "Peak #\tMass\n1\t{}\n2\t{}",
        "m/z (Da);Intensity\n{};5\n;7\n{};",
        "Mass,Found m/z (ESI-),Δ m/z\n60.0211,{},1\n62.0357,{},2",
        "Peaks by m/z\nMass\n{}\n{}",
        "Mass/Charge\n{}\n\n{}",
        "m/z values\nmz\n{}\n{}",
        "m/z Rel. Int.\n{} 100\n{} 5",
        "No. m/z (Da) Height\n1 {} 100\n2 {} 5",
        "  Peak no.   Meas. m/z   Rel. int.\n  1   {}   100\n  2   {}   5",
        "m/z Intensity\n{} 5\n{}",
        "{} 5500\n{} 300",
        "{},5500\n{},300",
        "{}\n{}",
        "{} {}",
    ],
)
def test_peak_lists_as_instruments_write_them(text):
    assert mzs_in("peaks.txt", text.format("59.0139", "61.0284").encode()) == ["59.0139", "61.0284"]


@pytest.mark.parametrize(
    "text", ["Peak no. m/z Height\n1 59.0139 100\n2 61.0284 5", "1 59.0139\n2 61.0284", "1.2 59.1 5\n1.4 61.1 3"]
)
def test_a_peak_column_is_not_guessed(text):
    with pytest.raises(CurlyarrowError, match=r"^peaks\.txt"):
        peaks_in("peaks.txt", text.encode())


@pytest.mark.parametrize("value", ["1,195.0877", "1.195,0877", "1\u00a0195,0877"])
def test_a_peak_may_have_its_thousands_marked_and_a_row_of_units_above_it(value):
    assert [p.replace(",", ".") for p in mzs_in("a.csv", f"m/z;I\n(Da);-\n{value};5".encode())] == ["1195.0877"]


def test_peaks_keep_the_zeros_that_set_their_tolerance():
    values, wanted = [59.0139, 61.0284, 75.0441, 59.1, 59], ["59.0139", "61.0284", "75.0441", "59.1000", "59.0000"]
    for code in ("0.0000", "General"):
        assert mzs_in("a.xlsx", workbook([["m/z"], *([(value, code)] for value in values)])) == wanted
    assert mzs_in("a.csv", "\n".join(map(str, ["m/z", *values])).encode()) == wanted
    assert mzs_in("a.csv", b"m/z\n231\n195.0877") == ["231", "195.0877"]


def test_a_table_of_searches_takes_each_column_by_its_best_name():
    (question,) = questions_in("a.csv", b"SMILES,Reactants,Peak,m/z (Da)\nC,CCO + O,1,47.05", Question("")).values()
    assert (question.read()[0], question.mzs) == (["CCO.O"], ["47.05"])
