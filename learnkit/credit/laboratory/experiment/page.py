"""The page of a credit experiment."""

import math
from collections.abc import Iterator, Mapping, Sequence

from learnkit.credit.laboratory.experiment.plots import curve_figures, sweep_figures
from learnkit.credit.laboratory.experiment.results import Findings, Results, Score
from learnkit.credit.laboratory.experiment.text import GRADIENT_KEY, MEASURES
from learnkit.credit.laboratory.figures import drawn, styles_of
from learnkit.report.page import charts, verdicts
from learnkit.report.page.axes import Axis, linear, percent
from learnkit.report.page.blocks import Page, Section, Shaded, badge, facts, folded, left_out, remarks, small, table
from learnkit.report.page.markup import Content, clip, tag

_LEAST_ERROR = 1e-6
_TIE = 1e-9
_MOST_TESTBEDS = 16
_MOST_COLUMNS = 6
_MOST_BARS = 100


def experiment_page(experiment: Results) -> Page:
    accepted = [method for method, verdict in experiment.verdicts.items() if verdict.accepted]
    styles = {
        method: style for found in experiment.testbeds.values() for method, style in styles_of(found.scores).items()
    }
    counts = {"methods": len(styles), "testbeds": len(experiment.testbeds), "seeds": experiment.seeds}
    return Page(
        kind="Credit experiment",
        tone="good" if accepted else "unsure",
        title=f"Accepted: {', '.join(accepted)}" if accepted else "No method is accepted",
        lead=_lead(experiment, len(accepted)),
        summary=[facts({label: f"{count:,}" for label, count in counts.items()}), remarks(experiment.notes)],
        sections=[
            *_verdicts(experiment),
            *_errors(experiment),
            *_sweeps(experiment),
            _curves(experiment),
            *_examples(experiment, styles),
        ],
    )


def _lead(experiment: Results, accepted: int) -> str:
    count = f"{accepted} of {len(experiment.verdicts)} beat their baseline on every testbed."
    sentences = [count if experiment.verdicts else "No method was put to the gate."]
    for kind, testbeds in _by_kind(experiment).items():
        methods = next(iter(testbeds.values())).scores
        worst = {method: max(found.scores[method].error for found in testbeds.values()) for method in methods}
        if math.isfinite(least := min(worst.values(), default=math.inf)) and len(worst) > 1:
            best = " and ".join(method for method in worst if worst[method] - least <= _TIE * max(least, 1))
            sentences.append(f"Closest to the true {kind} credit: {best}, with errors up to {_figure(least)}.")
    return " ".join(sentences)


def _verdicts(experiment: Results) -> Iterator[Section]:
    folds = [
        folded(
            [
                badge("accepted" if verdict.accepted else "not accepted", verdicts.tone(verdict)),
                tag("b", clip(method)),
                tag("span.small", f"against {experiment.baselines[method]}. {verdict.reason}"),
            ],
            verdicts.intervals(verdict),
        )
        for method, verdict in sorted(experiment.verdicts.items(), key=lambda pair: not pair[1].accepted)
    ]
    if folds:
        yield Section(
            "Verdicts", "Testbeds are the subdomains, and seeds the cases. Open one for its intervals.", folds
        )


def _by_kind(experiment: Results) -> dict[str, dict[str, Findings]]:
    kinds: dict[str, dict[str, Findings]] = {}
    for name, found in experiment.testbeds.items():
        kinds.setdefault(found.kind, {})[name] = found
    return kinds


def _errors(experiment: Results) -> Iterator[Section]:
    for kind, testbeds in _by_kind(experiment).items():
        first = next(iter(testbeds.values()))
        spent = f"After {experiment.episodes:,}" if kind == "temporal" else f"Within {experiment.budget:,}"
        rows: list[list[str | Shaded]] = [
            [method, *(_error(found.scores[method]) for found in testbeds.values())] for method in first.scores
        ]
        yield Section(
            f"Error of {kind} credit",
            f"{spent} {first.unit}. The truth is {first.truth}.",
            [
                _tables(list(testbeds), rows),
                small(
                    "The error is sum((estimate − truth)²) / sum(truth²): 0 is exact, and giving no credit at all "
                    "scores 1.",
                    " Mean ± 95% confidence interval over the seeds." if experiment.seeds > 1 else None,
                ),
                [_measure(title, testbeds) for title in MEASURES],
            ],
        )


def _tables(testbeds: list[str], rows: Sequence[Sequence[str | Shaded]]) -> Content:
    """A table for every few testbeds, so that each fits the page."""
    size = math.ceil(len(testbeds) / math.ceil(len(testbeds) / _MOST_COLUMNS))
    starts = range(0, len(testbeds), size)
    tables = [
        table(["method", *testbeds[at : at + size]], [[name, *cells[at : at + size]] for name, *cells in rows])
        for at in starts[:_MOST_TESTBEDS]
    ]
    return [tables, left_out(len(testbeds) - size * _MOST_TESTBEDS, "more testbeds")]


def _measure(title: str, testbeds: Mapping[str, Findings]) -> Content:
    methods = next(iter(testbeds.values())).scores
    rows = [[method, *(MEASURES[title](found.scores[method]) for found in testbeds.values())] for method in methods]
    if not any(text for _, *cells in rows for text in cells):
        return None
    key = small(GRADIENT_KEY) if "gradient" in title else None
    return folded(tag("b", title.capitalize()), _tables(list(testbeds), rows), key)


def _error(score: Score) -> Shaded:
    if not math.isfinite(score.error):
        return Shaded("diverged", -1)
    spread = f" ± {_figure(score.interval[1] - score.error)}" if score.interval else ""
    return Shaded(_figure(score.error) + spread, -math.log10(max(score.error, _LEAST_ERROR)) / 2)


def _figure(error: float) -> str:
    return f"{error:.3f}" if error < 10 else f"{error:.1f}" if error < 1e4 else f"{error:.1e}"


def _curves(experiment: Results) -> Section:
    body = [drawn(curve_figures(experiment, kind)) for kind in _by_kind(experiment)]
    lead = "The error as each method sees more, with 95% confidence intervals. Both axes are logarithmic."
    return Section("Learning curves", lead, body)


def _sweeps(experiment: Results) -> Iterator[Section]:
    if figures := sweep_figures(experiment):
        yield Section("Sweeps", "The final scores against each swept setting; lower is better.", drawn(figures))


def _examples(experiment: Results, styles: Mapping[str, str]) -> Iterator[Section]:
    for kind, testbeds in _by_kind(experiment).items():
        shown = list(testbeds.items())[:_MOST_TESTBEDS]
        folds = [
            tag("details", tag("summary", tag("b", clip(name))), _example(found, styles), open=None if place else "")
            for place, (name, found) in enumerate(shown)
        ]
        title, each = ("over time", "decision of one episode") if kind == "temporal" else ("by part", "part")
        lead = f"The credit that each method gives to each {each}, in colour, over the true credit in grey."
        yield Section(f"Credit {title}", lead, [folds, left_out(len(testbeds) - len(shown), "more testbeds")])


def _example(found: Findings, styles: Mapping[str, str]) -> Content:
    """The methods share a scale, set by the truth, so that one wild estimate does not flatten the rest."""
    truth = found.example[:_MOST_BARS]
    reach = 2 * max(map(abs, truth), default=0) or math.inf
    estimates = [value for score in found.scores.values() for value in score.example[:_MOST_BARS]]
    y = linear([0, *truth, *(min(max(value, -reach), reach) for value in estimates)], margin=0.05)
    x = Axis(-0.5, max(len(truth), 1) - 0.5, linear([0, max(len(truth) - 1, 1)], whole=True).ticks)
    across = "step" if found.kind == "temporal" else "part"
    figures = [
        tag(
            "div",
            tag("h3", clip(method)),
            charts.plot(
                x,
                y,
                _columns(x, y, truth, "faint", 0.9),
                _columns(x, y, score.example[:_MOST_BARS], styles[method], 0.4),
                across=across,
                up="credit",
                height=90,
            ),
        )
        for method, score in found.scores.items()
    ]
    named = [f"{place}: {label}" for place, label in enumerate(found.labels[:_MOST_BARS]) if label != str(place)]
    return [
        tag("div.multiples", figures),
        small(clip("; ".join(named), 1_500)) if named else None,
        left_out(len(found.example) - len(truth), f"more {across}s"),
    ]


def _columns(x: Axis, y: Axis, values: Sequence[float], style: str, width: float) -> Content:
    return [
        tag(
            f"rect.solid.{style}",
            x=x.at(place - width / 2),
            width=percent(width / (x.high - x.low)),
            y=percent(1 - y.share(max(value, 0))),
            height=percent(abs(y.share(value) - y.share(0))),
        )
        for place, value in enumerate(values)
        if math.isfinite(value) and value
    ]
