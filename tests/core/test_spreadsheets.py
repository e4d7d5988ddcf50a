"""From a file to cells: what each shows, and what is refused."""

import io
import tracemalloc
import zipfile
from datetime import UTC, datetime

import pytest
from openpyxl import Workbook
from openpyxl.utils.datetime import MAC_EPOCH

from wes_core.errors import Refusal
from wes_core.spreadsheets import cells
from wes_core.spreadsheets.dates import Dates
from wes_core.spreadsheets.headers import Columns
from wes_core.spreadsheets.sheets import FileOptions, Row, read_outline, read_table

HEADER = ["code", "name", "qty"]
COLUMNS = Columns({name: name for name in HEADER}, ["code"], amounts=["qty"])
TABS = "code\tname\tqty\n"


def book_of(*rows):
    book = Workbook()
    for row in (HEADER, *rows):
        book.active.append(row)
    return book


def saved(book):
    book.save(content := io.BytesIO())
    return content.getvalue()


def with_xml(rows, shared=""):
    """A workbook whose rows under the header are written by hand."""
    source, content = zipfile.ZipFile(io.BytesIO(saved(book_of()))), io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        parts = {name: source.read(name).decode() for name in source.namelist()}
        link = '<Relationship Id="texts" Type="relationships/sharedStrings" Target="texts.xml"/></Relationships>'
        parts["xl/_rels/workbook.xml.rels"] = parts["xl/_rels/workbook.xml.rels"].replace("</Relationships>", link)
        for name, xml in (parts | {"xl/texts.xml": f"<sst>{shared}</sst>"}).items():
            archive.writestr(name, xml.replace("</sheetData>", f"{rows}</sheetData>"))
    return content.getvalue()


def table_in(content, **options):
    content = saved(content) if isinstance(content, Workbook) else content
    return read_table(content.encode() if isinstance(content, str) else content, COLUMNS, FileOptions(**options))


def codes_in(content, **options):
    rows = table_in(content, **options).rows
    return [[cells.read(name, cell, cells.code) for name, cell in row.cells.items()] for row in rows]


def formatted(value, number_format):
    book = book_of([value])
    book.active["A2"].number_format = number_format
    return book


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (10.1, "0.00", "10.10"),
        (1234, "000-000", "001-234"),
        (1234, r"00\.00\.00", "00.12.34"),
        (1234567, "000-000", "1234-567"),
        (42, '"SKU-"0000', "SKU-0042"),
        (42, '"A"General', "A42"),
        (42, r"0_);[Red]\(0\)", "42"),
        (42, "#,##0", "42"),
        (0, "000", "000"),
        (0.5, "0.0#", "0.5"),
        (1.1 + 2.2, "General", "3.3"),
        (4006381333931, "General", "4006381333931"),
        ("7", '"BIN-"@', "BIN-7"),
        ("BOLT_x1200_A", "@", "BOLT_x1200_A"),
        (True, "General", "TRUE"),
    ],
)
def test_a_code_is_what_its_cell_shows(value, number_format, shown):
    assert codes_in(formatted(value, number_format))[0][0] == shown


@pytest.mark.parametrize(
    ("value", "number_format"),
    [(10.15, "0.0"), (1234, "#,##0"), (100000, "0.00E+00"), (0.5, "# ?/?"), (0.1, "0%"), (0.5, "[h]:mm"), (1e19, "0")],
)
def test_a_code_that_its_format_hides_is_refused(value, number_format):
    with pytest.raises(ValueError, match="Format the column as text"):
        codes_in(formatted(value, number_format))


def test_a_quantity_is_its_number_whatever_its_look():
    (row,) = table_in(formatted(1200, '#,##0.00" pcs"')).rows
    assert (cells.whole_number(row.cells["code"]), cells.Decimals([], []).read(row.cells["code"])) == (1200, 1200)
    with pytest.raises(ValueError, match="percentage"):
        cells.whole_number(table_in(formatted(1, "0%")).rows[0].cells["code"])


@pytest.mark.parametrize("cell", ["<c><f>1+1</f></c>", "<c><f>1+1</f><v/></c>", "<c><f>1+1</f><v>0</v></c>"])
def test_a_formula_without_its_result_is_no_empty_cell(cell):
    with pytest.raises(ValueError, match=r"code = '=1\+1': This formula has no saved result"):
        codes_in(with_xml(f"<row>{cell}</row>"))


def test_saved_results_and_runs_of_text_are_read():
    runs = '<c t="inlineStr"><is><r><t>A</t></r><r><t>B</t></r><rPh><t>x</t></rPh></is></c>'
    formulas = '<c t="str"><f>""</f><v></v></c><c><f>1+1</f><v>2</v></c>'
    assert codes_in(with_xml(f"<row>{runs}{formulas}</row>")) == [["AB", "", "2"]]


def test_shared_texts_are_read_and_a_huge_one_is_refused_where_it_is_used():
    shared = f"<si><t/></si><si><r><t>00</t></r><r><t>7 </t></r></si><si><t>{'x' * 40_000}</t></si>"
    assert codes_in(with_xml('<row><c t="s"><v>1</v></c><c t="s"><v>0</v></c></row>', shared)) == [["007", "", ""]]
    with pytest.raises(Refusal, match="Row 2 has a cell of more than 32767 characters"):
        table_in(with_xml('<row><c t="s"><v>2</v></c></row>', shared))


def test_dates_count_from_the_workbooks_own_epoch():
    book = book_of([moment := datetime.fromisoformat("2026-03-04 08:30")])
    book.epoch = MAC_EPOCH
    assert table_in(book).rows[0].cells["code"] == moment


def test_a_merged_cell_holds_for_its_rows_and_a_tall_row_counts_once():
    book = book_of(["A", "tea", 1], [None, "cup", 2], ["B", "pot", 3], [None, None, None, "remark"])
    for span in ("A2:A3", "A4:A5", "B4:B5", "C4:C5"):
        book.active.merge_cells(span)
    assert codes_in(book) == [["A", "tea", "1"], ["A", "cup", "2"], ["B", "pot", "3"]]


@pytest.mark.parametrize(("span", "cause"), [("C2:C3", "for each or for all"), ("B2:C2", "to its left")])
def test_a_merge_that_leaves_a_quantity_open_is_refused(span, cause):
    book = book_of(["A", "tea", 1], ["B", "cup", 2])
    book.active.merge_cells(span)
    with pytest.raises(ValueError, match=cause):
        codes_in(book)


def test_what_is_hidden_is_named():
    book = book_of(["A", "tea", 1], ["B", "cup", 2])
    book.active.row_dimensions[3].hidden = book.active.column_dimensions["C"].hidden = True
    book.copy_worksheet(book.active).sheet_state = "hidden"
    assert table_in(book).notes == [
        "Hidden rows are read like the others (1): 3. Delete those that are not meant.",
        "Hidden columns are read like the others: qty.",
        "Only the sheet Sheet is read, and not: Sheet Copy.",
    ]
    assert len(codes_in(book, sheet="Sheet Copy")) == 2


@pytest.mark.parametrize(
    ("start", "repeated", "times", "end", "cause"),
    [
        ("<row>", "<c/>", 5_000_000, "</row>", "unpacks to more than 10 MB"),
        ("<row>", "<c/>", 2_000_000, "</row>", "Row 2 has more than 1000 cells"),
        ('<row><c t="inlineStr"><is><t>', "x", 9_000_000, "</t></is></c></row>", "Row 2 has a cell of more than"),
        ("", "<x>", 100_000, "", "damaged"),
    ],
)
def test_a_workbook_that_is_small_only_when_packed_is_refused_in_little_memory(start, repeated, times, end, cause):
    content = with_xml(start + repeated * times + end)
    tracemalloc.start()
    try:
        with pytest.raises(Refusal, match=cause):
            table_in(content)
        assert tracemalloc.get_traced_memory()[1] < 8 * 2**20
    finally:
        tracemalloc.stop()


def test_rows_that_are_only_formatted_to_the_last_column_are_no_rows():
    empty = "".join(f'<row r="{number}"><c r="XFD{number}" s="0"/></row>' for number in range(3, 5003))
    assert codes_in(with_xml(f"<row><c><v>7</v></c></row>{empty}")) == [["7", "", ""]]


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        ('A\t"Best mug\t1\nB\ttea\t2\nC\tpan 12"\t7\n', ['"Best mug', "tea", 'pan 12"']),
        ('A\t"Best" mug\t1\nB\t"tea"\t2\n', ['"Best" mug', "tea"]),
        ('A\t"two\nlines"\t1\nB\t"12"" pan"\t2\n', ["two\nlines", '12" pan']),
        ('A\t"two\n```\nlines"\t1\nB\ttea\t2\n```\n', ["two\n```\nlines", "tea"]),
        ('A\t"a\tb"\t1\nB\ttea\t2\n', ["a\tb", "tea"]),
    ],
)
def test_a_tab_file_is_read_with_or_without_quoting(rows, names):
    assert [name for _code, name, _qty in codes_in(TABS + rows)] == names


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('code,name,qty\nA,"Best mug,1\nB,tea,2\nC,pan 12",7\n', "Line 2 opens a quotation mark that line 4 closes"),
        (TABS + 'A\t"Best mug\nB\ttea\t2\nC\tpan 12"\t7\n', "Line 2 opens a quotation mark that line 4 closes"),
        ("code,name,qty\nA,1,2\ncode,qty,name\nB,3,4\n", "Row 3 is a header with other columns than row 1"),
    ],
)
def test_rows_that_would_be_mixed_up_refuse_the_file(content, cause):
    with pytest.raises(Refusal, match=cause):
        table_in(content)


def test_a_row_that_slipped_into_an_empty_last_cell_is_noticed():
    slipped = table_in("code,qty,name\nA,1,\nB,1,200,\nC,2,\n").rows
    assert [bool(row.overflow) for row in slipped] == [False, True, False]
    assert not any(row.overflow for row in table_in("code,qty,name\nA,1,,\nB,2,x,\n").rows)


@pytest.mark.parametrize("caption", ["Code:,Main", "Code,Main", "Code:,Main,Name:,Night shift"])
def test_a_title_block_is_not_the_header(caption):
    rows = "Bin,Label,Count,Owner\nA,tea,1,Sales\n"
    assert read_outline(f"{caption}\n\n{rows}".encode(), HEADER, FileOptions()).header_row == 3
    assert codes_in(f"{caption}\n\n{rows.replace('Bin', 'code')}") == [["A"]]


def days(*texts, order=""):
    dates = Dates([Row(number, {"at": text}) for number, text in enumerate(texts, 2)], "at", UTC, order)
    return [f"{dates.read(text):%Y-%m-%d}" for text in texts]


@pytest.mark.parametrize("text", ["26/03/04", "26.03.04", "26-03-04 08:00", "Mon 01/02/2026", "08:00 01/02/2026"])
def test_a_date_in_an_open_order_is_asked_about(text):
    with pytest.raises(Refusal, match=r"Row 2: .* Give the date order"):
        days(text)


def test_the_order_of_dates_is_given_or_settled_by_the_column():
    assert days("26/03/04", order="ymd") == days("26年3月4日") == days("04.03.2026") == ["2026-03-04"]
    assert days("26/03/04", "26/03/2004") == ["2004-03-26"] * 2
    with pytest.raises(Refusal, match="Row 3: 1/13/2026 has day, month and year in another order"):
        days("13/1/2026", "1/13/2026")


@pytest.mark.parametrize("text", ["260304", "1900-01-01", "31/02/2026"])
def test_what_only_looks_like_a_date_is_refused(text):
    with pytest.raises(ValueError, match="not a date"):
        days(text)
