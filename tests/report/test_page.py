"""What pages say. How they look in a browser is in test_page_browser.py."""

import json
import math
import re
import subprocess
import sys
from xml.etree import ElementTree

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnkit as lk
from learnkit.display import Chart, Series, as_svg, axes
from learnkit.domains import jobshop
from learnkit.spaces import Parameters, Real
from tests.report import test_page_samples as samples
from tests.report.test_page_samples import render


def parse(thing):
    """The page's content as a tree. Parsing it as XML shows that every tag is closed and every name escaped."""
    page = thing if isinstance(thing, str) else render(thing)
    return ElementTree.fromstring(page[page.index("<main") : page.index("</body>")])


def words(element):
    return "".join(element.itertext())


def without_style(html):
    return re.sub("<style>.*</style>", "", html, flags=re.DOTALL)


def sections(thing):
    return {section.findtext("h2"): section for section in parse(thing).findall("section")}


def of_class(element, name):
    return [each for each in element.iter() if name in each.get("class", "").split()]


def share(element, attribute):
    return float(element.get(attribute).removesuffix("%")) / 100


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("accepted", "Accepted"),
        ("refused", "The incumbent stays"),
        ("empty", "The incumbent stays"),
        ("unfinished", "No verdict yet"),
    ],
)
def test_the_verdict_comes_first(name, title):
    result = samples.SAMPLES[name]()
    header = parse(result)[0]
    assert header.findtext("h1").startswith(title)
    assert words(header.find("h1")) == str(result).splitlines()[0]


def test_an_unfinished_run_shows_who_is_ahead():
    assert f"not confirmed.{samples.MARKUP} level 20" in words(parse(samples.unfinished())[0])


def test_a_refusal_gives_the_nearest_miss_and_what_to_do():
    result = samples.refused()
    header = words(parse(result)[0])
    assert f"{result.verdict.reason}{result.describe(result.verdict.hypothesis)}" in header
    assert f"a tolerance of {result.verdict.supported_tolerance:g}" in header


def test_intervals_have_the_terminals_figures_and_are_drawn_to_scale():
    result = samples.refused()
    rows = sections(result)["Improvement by subdomain"].findall(".//tbody/tr")
    printed = [line.split() for line in str(result).splitlines()]
    assert all(" ".join(words(cell) for cell in row).split() in printed for row in rows)
    percentages = [
        [100 * (1 - math.exp(-value)) for value in (one.mean, *one.interval)]
        for one in result.verdict.subdomains.values()
    ]
    zero = share(of_class(rows[0], "zero")[0], "x1")
    scale = (share(rows[0].find(".//circle"), "cx") - zero) / percentages[0][0]
    assert scale > 0
    for row, values in zip(rows, percentages, strict=True):
        [line] = of_class(row, "bar")
        drawn = [share(row.find(".//circle"), "cx"), share(line, "x1"), share(line, "x2")]
        assert drawn == pytest.approx([zero + scale * value for value in values], abs=0.002)


def test_the_lineage_runs_from_the_incumbent_to_the_winner_and_marks_what_changed():
    result = samples.accepted()
    steps = sections(result)["Lineage of the winner"].findall(".//pre")
    assert [words(steps[0]), words(steps[-1])] == [result.describe(result.incumbent), result.describe(result.best)]
    assert not steps[0].findall("mark")
    assert [mark.text for mark in steps[-1].findall("mark")] == [str(result.best)]


def test_a_journal_gives_the_same_page_as_its_run(tmp_path):
    result = lk.learn(samples.problem(), samples.Ladder(), budget=3000, journal=tmp_path / "run.db")
    assert render(lk.read_journal(tmp_path / "run.db")) == render(result)


def test_failures_are_counted_under_the_progress_chart():
    assert "1 that failed" in words(sections(samples.accepted())["Progress"])


def test_the_gantt_charts_show_every_operation_on_one_time_axis():
    result = samples.job_shop()
    schedules = jobshop.before_and_after(result.problem, result.verdict.hypothesis)
    longest = max(schedule.makespan for schedule in schedules)
    pictures = sections(result)["A schedule before and after"].findall(".//svg")
    for picture, schedule in zip(pictures, schedules, strict=True):
        origin = min(share(bar, "x") for bar in picture.iter("rect"))
        scale = longest / (share(picture.find("line[@stroke-dasharray]"), "x1") - origin)
        drawn = [
            (round((share(bar, "x") - origin) * scale), round(share(bar, "width") * scale))
            for bar in picture.iter("rect")
        ]
        assert sorted(drawn) == sorted(zip(schedule.starts.ravel(), schedule.shop.times.ravel(), strict=True))


def test_a_shop_too_large_to_draw_is_named_as_such():
    result = samples.job_shop()
    large = attrs.evolve(result.problem, subdomains={"wide": lambda index: jobshop.generate(2, 60, index)})
    section = sections(attrs.evolve(result, problem=large))["A schedule before and after"]
    assert "too large to draw" in words(section)


def test_the_proof_is_nested_as_it_was_proved():
    result = samples.proved()
    nodes = result.notes["proof"]["nodes"]
    lines = sections(result)["Proof tree"].findtext(".//pre").splitlines()
    indents = [len(line) - len(line.lstrip()) for line in lines]
    assert len(lines) == len(nodes) > 3
    for node in nodes[1:]:
        assert lines[node["id"]].lstrip().startswith(node["goal"])
        assert indents[node["id"]] == indents[node["parent"]] + 2


@pytest.mark.parametrize("name", ["credit", "proof", "utility", "mine"])
@pytest.mark.parametrize("data", ["some text", ["some text"], {"parts": "some text"}, {"series": {"some text": [1]}}])
def test_a_note_of_any_shape_is_shown_under_any_name(name, data):
    assert "some text" in words(sections(samples.noting({name: data}))[name.capitalize()])


def test_notes_are_drawn_by_their_shape():
    found = sections(samples.noting(samples.NOTES))
    assert [path.get("d").count("M") for path in found["Curves"].iter("path")] == [2, 1]  # a gap, and a lone point
    assert [words(cell) for cell in found["Records"].find(".//tbody/tr")][1:] == ["1.5", "yes", "-"]


def test_a_huge_run_gives_a_small_page_that_says_what_it_leaves_out():
    page = render(samples.huge())
    assert len(page.encode()) < 400_000
    assert len(sections(page)["Improvement by subdomain"].findall(".//tbody/tr")) == 40
    for omission in ("9,940 more of the rows", "40 more of the curves"):
        assert omission in page


def test_a_cloud_of_any_size_has_a_bounded_picture():
    cloud = Series("", [(count / 100_000, count * 0.618034 % 1) for count in range(100_000)], "dots")
    assert 1_000 < as_svg(Chart(across="x", up="y", series=[cloud])).count("h.01") < 6_000


def test_of_too_many_subdomains_those_that_block_are_shown():
    rows = [
        {"case": f"{group}/{case}", "subdomain": f"group {group}", "old": 10 + case, "new": 20 if group == 150 else 5}
        for group in range(200)
        for case in range(4)
    ]
    section = sections(lk.compare(rows, baseline="old"))["Improvement by subdomain"]
    assert "group 150" in [row.findtext("th") for row in section.findall(".//tbody/tr")]
    assert "140 more of the rows" in words(section)


def test_a_comparison_shows_every_candidate_and_note():
    comparison = samples.comparison()
    text = words(parse(comparison))
    for judgement in comparison.candidates.values():
        assert all(line in text for line in (judgement.reason, *judgement.remarks))
    assert "cannot confirm it" in text
    assert "Orderings" in sections(comparison)


def test_characters_that_no_file_can_hold_are_shown_escaped():
    page = render(samples.noting({"odd": "a\x00b\udc80c\u202ed"}))
    assert rb"a\x00b\udc80c\u202ed" in page.encode()


@given(st.lists(st.floats(), max_size=4), st.booleans())
def test_any_numbers_give_a_usable_axis(values, log):
    axis = axes.logarithmic(values) if log else axes.linear(values, margin=0.05)
    labels = [label for _, label in axis.marks()]
    assert 1 <= len(set(labels)) == len(labels) <= 6
    places = [axis.share(value) for value in sorted(value for value in values if not math.isnan(value))]
    assert places == sorted(places)
    assert all(0 <= place <= 1 for place in places)


@pytest.mark.parametrize("name", ["accepted", "comparison", "experiment", "credit"])
def test_results_display_in_a_notebook(name):
    thing = samples.SAMPLES[name]()
    assert words(parse(thing).find("header/h1")) in words(ElementTree.fromstring(without_style(thing._repr_html_())))
    assert not re.search(r"<(html|body|meta|script)\b", thing._repr_html_())


def test_other_things_have_no_page(tmp_path):
    with pytest.raises(lk.LearnkitError, match="no page for a dict"):
        lk.report.write_page(tmp_path / "page.html", {})
    assert not (tmp_path / "page.html").exists()


def test_a_page_is_not_written_over_its_journal(cli, tmp_path):
    journal = tmp_path / "run.db"
    problem = lk.Problem(Parameters({"x": Real(0, 1)}), {"x": 1.0}, {"all": float}, lambda h, _: 1 + h["x"])
    lk.learn(problem, budget=100, journal=journal)
    status, _, err = cli("report", str(journal), "--report", str(journal))
    assert (status, "already in use" in err) == (2, True)
    assert lk.read_journal(journal).finished


def test_a_page_does_not_load_the_compiler():
    code = "import sys, learnkit.report.run; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


PROBLEM = """
import learnkit as lk
from learnkit.spaces import Parameters, Real
problem = lk.Problem(Parameters({"x": Real(0, 1)}), {"x": 1.0}, {"all": float}, lambda h, case: 1 + h["x"] + case % 3)
"""
SCENARIO = """
command = "echo {instance} cost {size}"
pattern = 'cost (\\S+)'
instances = { all = "*.case" }
parameters = { size = { choice = ["1", "2"], default = "2" } }
"""


@pytest.mark.parametrize(
    ("command", "title"),
    [
        ("learn problem.py --budget 300 --journal run.db; report run.db", "Accepted"),
        ("concept table.csv --target label", "Accepted"),
        ("concept table.csv --target label --confirm 0", "Unconfirmed"),
        ("compare results.csv --baseline old", "Accepted: new"),
        ("tune scenario.toml --budget 40", "Accepted"),
        ("credit --testbed key --episodes 10 --seeds 1", "No method is accepted"),
    ],
)
def test_each_command_writes_its_page(cli, tmp_path, monkeypatch, command, title):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "problem.py").write_text(PROBLEM)
    (tmp_path / "scenario.toml").write_text(SCENARIO)
    for number in range(12):
        (tmp_path / f"{number}.case").write_text(str(number))
    (tmp_path / "table.csv").write_text("sky,label\n" + "sun,yes\nrain,no\n" * 100)
    (tmp_path / "results.csv").write_text("case,old,new\n" + "".join(f"c{n},{20 + n},10\n" for n in range(12)))
    for number, line in enumerate(command.split(";")):
        status, out, err = cli(*line.split(), "--json", "--report", f"{number}.html")
        assert status == 0, err
        assert isinstance(json.loads(out), dict)
        page = parse((tmp_path / f"{number}.html").read_text(encoding="utf-8"))
        assert words(page.find("header/h1")).startswith(title)
