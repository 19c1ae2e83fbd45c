"""Blocks, and what each renderer makes of them."""

import json
import math
import xml.etree.ElementTree as ET

import pytest

import learnkit as lk
from learnkit import display as d
from learnkit.display.notes import note_blocks, note_data, stored_note
from learnkit.display.pages import as_document

MARKUP = '<script>alert("x")</script>\x1b[2J'
CHART = d.Chart(
    title=MARKUP,
    across=MARKUP,
    up=MARKUP,
    series=[
        d.Series(MARKUP, [(1, 1, 0.5, 2), (2, None), (3, math.inf), (4, 2)]),
        *(d.Series(kind, [(1, 1, 0, 2)], kind) for kind in ("dots", "marks", "bars", "spans")),
    ],
    limit=2,
)
EVERY_BLOCK = [
    d.Paragraph(MARKUP),
    d.Items([MARKUP], prefix="Note: "),
    d.Facts({MARKUP: MARKUP, "block": "table"}),
    d.Code(MARKUP, MARKUP, before="alert"),
    d.Table([MARKUP, "", "n"], [[d.Cell(MARKUP, code=True), d.Estimate(1, 0, 2), d.Cell(MARKUP, tone="good")]]),
    d.Section(MARKUP, [CHART, d.Charts([CHART] * 2)], lead=MARKUP, folded=True, badge=d.Cell(MARKUP, tone="bad")),
    d.PageOnly(d.Paragraph("only on a page")),
]


def html(blocks):
    return as_document(d.Page(kind=MARKUP, headline=MARKUP, blocks=blocks))


def through_json(note):
    return json.loads(json.dumps(note), parse_constant=lambda _: None)


def test_names_stay_text():
    for shown in (html(EVERY_BLOCK), d.as_svg(CHART)):
        assert "<script" not in shown and "\x1b" not in shown and "&lt;script" in shown
        assert "nan%" not in shown and "inf%" not in shown
    assert "\x1b" not in d.as_text(EVERY_BLOCK)
    assert ET.fromstring(d.as_svg(CHART)).tag.endswith("svg")


def test_a_stored_note_keeps_its_data_and_its_look():
    stored = through_json(stored_note({"x": 1}, EVERY_BLOCK))
    assert note_data(stored) == {"x": 1}
    assert html(note_blocks("name", stored)) == html(EVERY_BLOCK)


def test_a_note_with_unknown_blocks_shows_its_data():
    stored = json.loads(json.dumps(stored_note({"depth": 7}, d.Paragraph("a"))).replace("paragraph", "hologram"))
    assert "depth" in html(note_blocks("name", stored))


@pytest.mark.parametrize("data", [{}, [], None, ""])
def test_an_empty_note_has_no_section(data):
    assert note_blocks("importance", data) == ()


def test_text_leaves_out_what_only_a_page_can_show():
    table = d.Table(["name", "", "n"], [["漢字", d.Estimate(1), "1"], ["abcde", d.Estimate(2), "22"]])
    blocks = [d.Section("Drawn", CHART), d.PageOnly(d.Paragraph("more")), d.Section("Counts", table), d.Items([])]
    assert d.as_text(blocks) == "Counts:\nname    n\n漢字    1\nabcde  22"


def test_a_wide_table_is_split_and_loses_nothing():
    names = [f"column{number:02}" for number in range(30)]
    text = d.as_text(d.Table(["row", *names], [["first", *range(100, 130)]]))
    assert max(map(len, text.splitlines())) <= 120
    assert [word for word in text.split() if word.isdigit()] == [str(number) for number in range(100, 130)]


@pytest.mark.parametrize(
    "build",
    [lambda: d.Section("title", "text"), lambda: d.Table(["a", "b"], [["one"]]), lambda: d.Series("a", [(1, 2, 3)])],
)
def test_a_malformed_block_is_refused(build):
    with pytest.raises(lk.LearnkitError):
        build()


@pytest.mark.parametrize("normalization", ["log", "symmetric", "ratio", "harmonic"])
@pytest.mark.parametrize(
    ("new", "maximize", "expected"),
    [(61, False, "+39%"), (250, False, "-150%"), (250, True, "+150%"), (97.5, True, "-2.5%"), (0.1, False, "+99.9%")],
)
def test_an_improvement_reads_as_the_change_of_the_result(normalization, new, maximize, expected):
    [improvement] = lk.improvements([new], [100], normalization, maximize)
    assert d.Units(normalization, maximize).signed(improvement) == expected
