"""Every kind of page in Chromium."""

import shutil
import subprocess
import sys

import pytest

from learnkit.report import write_page
from tests.report import test_page_samples as samples

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
UNFOLD = "document.querySelectorAll('details').forEach(one => one.open = true)"
TEXTS = """[...document.querySelectorAll('.learnkit :not(style, title)')].filter(one =>
    [...one.childNodes].some(node => node.nodeType == 3 && node.data.trim()) && one.getClientRects().length)"""

# Text that is tiny as drawn or leaves its card, and labels of one chart that run into each other.
MISFITS = f"""() => {{
    const faults = [], labels = new Map();
    for (const one of {TEXTS}) {{
        const box = one.getBoundingClientRect(), card = one.closest('header, section').getBoundingClientRect();
        const size = parseFloat(getComputedStyle(one).fontSize) * (one.getScreenCTM?.().a ?? 1);
        if (size < 12) faults.push('tiny: ' + one.textContent);
        if (box.left < card.left || box.right > card.right) faults.push('outside: ' + one.textContent);
        if (one.tagName != 'text' || one.matches('.beyond')) continue;
        const others = labels.get(one.parentNode) ?? [];
        const meets = b => box.left < b.right && b.left < box.right && Math.abs(box.top - b.top) < 10;
        if (others.some(meets)) faults.push('overlaps: ' + one.textContent);
        labels.set(one.parentNode, [...others, box]);
    }}
    if (document.documentElement.scrollWidth > innerWidth) faults.push('scrolls sideways');
    return faults;
}}"""

# The least contrast ratio of any text, by WCAG 2, and the luminance behind the title.
CONTRAST = f"""() => {{
    const luminance = colour => {{
        const [r, g, b] = colour.match(/[\\d.]+/g).map(part => part / (colour.startsWith('rgb') ? 255 : 1))
            .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b;
    }};
    const behind = one => {{
        const colour = getComputedStyle(one).backgroundColor;
        return colour == 'rgba(0, 0, 0, 0)' ? behind(one.parentElement) : luminance(colour);
    }};
    const ratios = {TEXTS}.map(one => {{
        const pair = [luminance(getComputedStyle(one)[one.tagName == 'text' ? 'fill' : 'color']), behind(one)];
        return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
    }});
    return [Math.min(...ratios), behind(document.querySelector('.learnkit h1'))];
}}"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def tab(browser):
    page = browser.new_page()
    page.set_default_timeout(120_000)
    yield page
    page.close()


@pytest.mark.parametrize("name", [name for name in samples.SAMPLES if name != "huge"])
def test_a_page_is_offline_quiet_and_readable(tab, tmp_path, name):
    path, requests, complaints = tmp_path / "page.html", [], []
    write_page(path, samples.SAMPLES[name]())
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", complaints.append)
    tab.goto(path.as_uri())
    tab.evaluate(UNFOLD)

    assert tab.title().endswith("learnkit")
    assert tab.locator("script, #bold").count() == 0
    if name != "job_shop":
        assert "<script>" in tab.inner_text("main")
    for width in (320, 700, 1280):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate(MISFITS) == [], width
    for scheme in ("light", "dark"):
        tab.emulate_media(color_scheme=scheme)
        contrast, background = tab.evaluate(CONTRAST)
        assert contrast >= 4.5
        assert (background < 0.05) == (scheme == "dark")
    assert requests == [path.as_uri()]
    assert complaints == []


WAITING = """
import pathlib, time
import learnkit as lk
from learnkit.spaces import Parameters, Real

def evaluate(hypothesis, case):
    if not pathlib.Path("seen").exists():
        time.sleep(0.2)
    return 1 + hypothesis["x"] + case % 3

problem = lk.Problem(Parameters({"x": Real(0, 1)}), {"x": 1.0}, {"all": float}, evaluate)
"""


def test_a_live_page_reloads_itself_without_a_script_until_the_run_ends(browser, tmp_path):
    (tmp_path / "waiting.py").write_text(WAITING)
    path, tab = tmp_path / "run.html", browser.new_page(java_script_enabled=False)
    tab.set_default_timeout(120_000)
    command = [sys.executable, "-m", "learnkit", "learn", "waiting.py", "--budget", "600", "--report", path]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as run:
        try:
            while not path.exists() and run.poll() is None:
                tab.wait_for_timeout(50)
            tab.goto(path.as_uri())
            first = tab.inner_text("h1")
            tab.locator("h1", has_text="Running", has_not_text=first.splitlines()[-1]).wait_for()
        finally:
            (tmp_path / "seen").touch()
        tab.locator("h1", has_text="Accepted").wait_for()
    assert tab.locator("meta[http-equiv=refresh]").count() == 0


def test_a_huge_run_fits_a_phone(tab):
    tab.set_viewport_size({"width": 320, "height": 800})
    tab.set_content(samples.render(samples.huge()))
    assert tab.evaluate(MISFITS) == []


def test_the_policy_stops_a_script_that_got_into_the_file(tab, tmp_path):
    path = tmp_path / "page.html"
    write_page(path, samples.empty())
    path.write_text(path.read_text("utf-8").replace("</main>", f"{samples.MARKUP}</main>"), "utf-8")
    tab.goto(path.as_uri())
    assert tab.locator("script").count() == 1
    assert tab.title() != "ran"


def test_in_a_notebook_no_style_leaks_out_and_the_theme_is_followed(tab):
    notebook = """<h1>a</h1><section class="good"><pre>b</pre><p class="small badge">c</p><svg><text>d</text></svg>
        <table><tr><td>e</td></tr></table><details><summary>f</summary></details></section><div id="output"></div>"""
    styles = """[...document.querySelectorAll('html, body, body > :not(#output), section.good *')].map(one => {
        const style = getComputedStyle(one);
        return [...style].filter(key => !/size$|height|width|origin/.test(key) || key == 'font-size')
            .map(key => style.getPropertyValue(key)).join() })"""
    tab.set_content(f"<!doctype html>{notebook}")
    before = tab.evaluate(styles)
    tab.evaluate("html => document.querySelector('#output').innerHTML = html", samples.accepted()._repr_html_())
    assert tab.evaluate(styles) == before

    tab.emulate_media(color_scheme="dark")
    assert tab.evaluate(CONTRAST)[1] > 0.9
    tab.evaluate("document.body.dataset.jpThemeLight = 'false'")
    assert tab.evaluate(CONTRAST)[1] < 0.05
    tab.evaluate(UNFOLD)
    assert tab.evaluate(MISFITS) == []
