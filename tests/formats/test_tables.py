import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnkit import LearnkitError
from learnkit.formats.tables import read_table, write_table
from learnkit.formats.tables.reading import Dialect, parse_table

CLEAN = "name,kind,time\nx,NA,1.5\ny,b,1234.25\nz,b,-3\n"
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": "name;kind;time\nx;NA;1,5\ny;b;1.234,25\nz;b;−3\n",
    "quoted decimal commas": 'name,kind,time\nx,NA,"1,5"\ny,b,"1 234,25"\nz,b,-3\n',
    "grouped": CLEAN.replace("1234.25", '"1,234.25"'),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Timings, second try\n\n" + CLEAN,
    "long title": "Timings of the second try\n\n" + CLEAN.replace(",", " "),
    "padded title": "Timings,,\nby,me,\n,,\n" + CLEAN,
    "remarks": "# made by a script, today, again\n# units: s\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "footnote": CLEAN + "\nMeasured on Monday\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "repeated header": CLEAN.replace("z,", "name,kind,time\nz,"),
    "letter case": CLEAN.replace("name,kind,time", "Name,KIND,Time"),
    "markdown": "| name | kind | time |\n|:--|---|--:|\n| x | NA | 1.5 |\n| y | b | 1234.25 |\n| z | b | -3 |\n",
    "arff": "% c\n@RELATION r\n@attribute name string\n@ATTRIBUTE 'kind' {b, NA}\n@attribute time real\n@DATA\n"
    "'x', NA, 1.5 % c\n\n\"y\",b,1234.25\n{0 z, 2 -3}\n",
}


def table(text):
    return parse_table(text, "t.csv", Dialect())


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(form):
    found = table(FORMS[form])
    assert len(found.names) == 3
    assert (found.column("name"), found.column("kind")) == (["x", "y", "z"], ["NA", "b", "b"])
    assert found.numbers("time").tolist() == [1.5, 1234.25, -3]


def test_what_is_passed_over_is_noted_and_lines_are_those_of_the_file():
    found = table('Title\n\na,b\n"two\nlines",1\n\nx,oops\n')
    assert list(found.lines) == [4, 7]
    assert "line 1 " in found.notes[0]
    with pytest.raises(LearnkitError, match=r't\.csv, line 7: b is "oops", expected a number'):
        found.numbers("b")


def test_oddities_deep_in_a_large_table_are_met_as_at_its_start():
    rows = [f"c{number},{number}" for number in range(2000)]
    rows[700], rows[1000], rows[1300], rows[1600] = ",", "a,b", "# pause", '"c\n1600", 1600 '
    found = table("a,b\n" + "\n".join(rows))
    assert found.numbers("b").tolist() == [number for number in range(2000) if number not in (700, 1000, 1300)]
    assert found.lines[-1] == 2002


@pytest.mark.parametrize("header", [",old,new", "old,new"])
def test_row_names_of_pandas_and_r(header):
    assert table(f"{header}\nx,1,2\ny,3,4\n").columns == {"column 1": ["x", "y"], "old": ["1", "3"], "new": ["2", "4"]}


def test_a_header_stays_the_header_when_rows_have_gaps_or_one_column():
    assert table("a,b,c\nx,,\ny,,\nz,1,\n").names == ["a", "b", "c"]
    assert table("label\nyes\nno\n").columns == {"label": ["yes", "no"]}


def test_a_number_that_could_be_two_is_settled_by_the_rest_of_the_table_or_refused():
    assert table('a,b\n"1,234",0.5\n').numbers("a")[0] == 1234
    assert table('a,b\n"1,234","0,5"\n').numbers("a")[0] == 1.234
    assert table("a;b\n1.234;0,5\n").numbers("a")[0] == 1234
    with pytest.raises(LearnkitError, match=r"may mean 1\.234 or 1234"):
        table('a,b\n"1,234",5\n').numbers("a")


def test_missing_values_are_errors_unless_allowed():
    found = table("a,b,c\n1,?,1_0\n2,50%,2_0\n")
    np.testing.assert_array_equal(found.numbers("b", missing=True), [np.nan, 0.5])
    assert [found.is_numeric(name) for name in "abc"] == [True, True, False]
    with pytest.raises(LearnkitError, match="line 2"):
        found.numbers("b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", "is empty"),
        ("a,b\n", "no rows"),
        ("a,a\n1,2\n", 'two columns named "a"'),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3: it has 3 cells"),
        ('a,b\n1,2\n"3,4\n5,6\n', "line 3: a quotation mark is never closed"),
        ('a,b\nw,1\n"x,2\ny,3\n"z,4\n', "line 3: a quotation mark joins this row with those up to line 5"),
        ('a,b,c\nw,",1\nx,",2\ny,q,3\n', "line 2: a quotation mark joins"),
        ('a,b,c\nv,1,1\n"w,1,1\nx,2,2"\ny,3,3\n', "line 3: a quotation mark joins"),
        ("case old time new\nx 1 2\ny 3 4\n", "line 2: it has fewer cells than the header"),
        ("a,b\n1,2\n3," + "x" * 200_000, "line 3: .* characters long"),
        (",".join(map(str, range(30_000))) + "\n", "20,000 columns"),
        ("@relation r\n@attribute a real\n@data\n1,2\n", "line 4"),
    ],
    ids=range(12),
)
def test_bad_tables_are_refused_with_the_place(text, message):
    with pytest.raises(LearnkitError, match=message):
        table(text)


def test_a_missing_column_offers_the_nearest():
    with pytest.raises(LearnkitError, match='Did you mean "time"'):
        table(CLEAN).column("tiem")


def test_a_workbook_is_read_past_its_cover_sheet_whatever_its_extension(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("data")
    for row in (["Title"], [], [None, "case", "time", "ok"], [None, "1.10", 1.234, True], [None, 7, 2, None]):
        sheet.append(row)
    book.save(tmp_path / "book.csv")
    found = read_table(tmp_path / "book.csv")
    assert found.columns == {"case": ["1.10", "7"], "time": ["1.234", "2"], "ok": ["TRUE", ""]}
    assert list(found.lines) == [4, 5]
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "book.csv").read_bytes()[:500])
    with pytest.raises(LearnkitError, match="not a readable workbook"):
        read_table(tmp_path / "cut.xlsx")


CELLS = st.text('ab1,;|\t"\né', min_size=1, max_size=5).map(lambda text: f"x{text}y")


@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_is_read_back(rows, separator):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator="\n").writerows([["p", "q", "r"], *rows])
    try:
        assert [list(row.values()) for row in table(stream.getvalue()).rows()] == rows
    except LearnkitError as error:  # A cell with a line break may look just like two rows with stray quotation marks.
        assert "joins this row" in str(error)


def test_written_text_cannot_run_in_a_spreadsheet(tmp_path):
    cells = ["=1+1", " @SUM(A1)", "-2+3", "+cmd", "a\r=1", "-", "-1.5", -2, None, "plain"]
    write_table(tmp_path / "out.csv", [{"=name": cell, "n": 1} for cell in cells])
    with (tmp_path / "out.csv").open(newline="") as stream:
        written = [row[0] for row in csv.reader(stream)]
    assert written == ["'=name", "'=1+1", "' @SUM(A1)", "'-2+3", "'+cmd", "a\n=1", "-", "-1.5", "-2", "", "plain"]


def test_what_cannot_be_written_is_refused(tmp_path):
    with pytest.raises(LearnkitError, match="cannot be written"):
        write_table(tmp_path / "absent" / "out.csv", [{"a": 1}])
    with pytest.raises(LearnkitError, match="a mapping for each row"):
        write_table(tmp_path / "out.csv", {"a": [1]})


@pytest.mark.parametrize("separator", "\t;| ")
@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("rows", ["x¦900¦1.200\ny¦950¦1.300", "x¦1.100¦1.200\ny¦1.150¦950"])
def test_a_mark_that_may_group_thousands_is_not_guessed(separator, mark, rows):
    found = table(f"case¦old¦new\n{rows}\n".replace("¦", separator).replace(".", mark))
    with pytest.raises(LearnkitError, match=r"line 2.*may mean 1\.2 or 1200"):
        found.numbers("new")


@pytest.mark.parametrize(
    "text", ["run\tt\n1\t1.800\n2\t1.200\n", "run;t\n0;1,800\n1;1,200\n", "n,t\n900,1.800\n950,1.200\n"]
)
def test_three_decimals_are_decimals_where_nothing_suggests_thousands(text):
    assert table(text).numbers("t").tolist() == [1.8, 1.2]


@pytest.mark.parametrize("separator", " ,\t")
@pytest.mark.parametrize("remark", ["", "made in March\n"])
@pytest.mark.parametrize("sign", ["# ", "#"])
def test_a_header_that_numpy_writes_as_a_remark_names_the_columns(separator, remark, sign):
    stream, header = io.StringIO(), separator.join(["old", "new", "mem"])
    np.savetxt(stream, [[1, 2, 3], [4, 5, 6]], delimiter=separator, header=remark + header, comments=sign)
    found = table(stream.getvalue())
    assert [found.numbers(name).tolist() for name in ("old", "new", "mem")] == [[1, 4], [2, 5], [3, 6]]


def test_a_number_sign_can_also_be_a_name():
    assert table("# old new\n1 5 6\n2 7 8\n").names == ["#", "old", "new"]
    assert table("# of jobs,time\n10,5\n20,7\n").names == ["# of jobs", "time"]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "text",
    [
        "Timings, second try; by me\nname¦kind¦time\nx¦a¦1\ny¦b¦2\n",
        "name¦time¦kind\nx¦1¦a\ny¦2\n",
        "name¦kind¦time\n'x'¦it's¦1\ny¦5 o'clock¦2\n\nMeasured on Monday\n",
        "kind¦time\nx¦2024-01-01 10:00¦1\ny¦2024-01-02 10:00¦2\n",
    ],
)
def test_the_separator_of_a_short_and_irregular_table_is_found(text, separator):
    assert table(text.replace("¦", separator)).numbers("time").tolist() == [1, 2]


def test_a_separator_inside_cells_does_not_mislead():
    assert table("tags,n\nx;y;z,1\nx;y;z,2\n").names == ["tags", "n"]
    assert table("time, ms;cost, $\n" + "1,5;2,5\n" * 5).names == ["time, ms", "cost, $"]
    assert table("time (ms)\n1.5\n2\n").names == ["time (ms)"]
    assert table("time\n1.5 ms\n2 ms\n").columns == {"time": ["1.5 ms", "2 ms"]}


def test_the_user_can_settle_the_separator_and_the_decimal_mark(tmp_path):
    (path := tmp_path / "t.csv").write_text("a:b:c\n1,200:1.200:0.5\n")
    for decimal, expected in ((",", [1.2, 1200]), (".", [1200, 1.2])):
        found = read_table(path, separator=":", decimal=decimal)
        assert [found.numbers(name)[0] for name in "ab"] == expected
    with pytest.raises(LearnkitError, match=r'line 2: c is "0\.5", but the decimal mark was given as ","'):
        read_table(path, separator=":", decimal=",").numbers("c")


ARFF = "@relation r\n@attribute x real\n@attribute y {b a}\n@data\n"


@pytest.mark.parametrize(
    "row", ["1.5,a,", "1.5 a", "1.5 a,", ",1.5,,'a' % c", "1.5\t\ta", "{0 1.5 1 a}", "{0 1.5,1 a,}"]
)
def test_arff_takes_commas_and_white_space_alike_as_weka_does(row):
    assert table(f"{ARFF}{row}\n{{}}\n").columns == {"x": ["1.5", "0"], "y": ["a", "b"]}


def test_arff_rows_that_weka_would_not_take_as_they_stand():
    assert table(f"{ARFF}1.5, New York % c\n,'a, b'\n").columns == {"x": ["1.5", ""], "y": ["New York", "a, b"]}
    for row in ("1.5,a,{2}", "{0 1.5}, {2}"):
        with pytest.raises(LearnkitError, match="line 5: weights"):
            table(f"{ARFF}{row}\n")


@pytest.mark.parametrize(("name", "separator"), [("tab", "\t"), ("\\t", "\t"), ("space", " ")])
def test_a_separator_can_be_given_by_name(name, separator):
    assert parse_table(f"a,b{separator}c\n1,5{separator}2\n", "t.csv", Dialect(separator=name)).names == ["a,b", "c"]


def test_quoted_cells_between_spaces():
    assert table('"a" "b c"\n"x" "2"\n"y" "3"\n').columns == {"a": ["x", "y"], "b c": ["2", "3"]}


def test_names_with_a_point_do_not_settle_the_decimal_mark():
    table = parse_table("case\told\tnew\n3.11\t900\t1.200\n3.12\t950\t1.300\n", "t", Dialect())
    with pytest.raises(LearnkitError, match=r"1\.2 or 1200"):
        table.numbers("new")


@pytest.mark.parametrize("delimiter", " ,\t")
@pytest.mark.parametrize("header", ["old new mem", "old, new, mem"])
@pytest.mark.parametrize("comments", ["# ", "#"])
def test_what_numpy_saves_is_read_back(delimiter, header, comments):
    stream, numbers = io.StringIO(), np.arange(12.0).reshape(4, 3)
    np.savetxt(stream, numbers, delimiter=delimiter, header=header, footer="the end", comments=comments)
    table = parse_table(stream.getvalue(), "t", Dialect())
    assert table.names == ["old", "new", "mem"]
    assert table.numbers("new").tolist() == numbers[:, 1].tolist()
