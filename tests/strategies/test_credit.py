import itertools
import pickle
import weakref

import attrs
import numpy as np
import pytest

import learnkit as lk
from learnkit import credit
from learnkit.report import write_page
from learnkit.spaces import Decisions, DecisionTrace, Formula
from strategies import Credit
from strategies.credit.candidates import compound_terms
from strategies.credit.sample import Sample

SPACE = Decisions(["price", "size", "risk", "junk"])


@attrs.frozen
class Market:
    """An option costs `price + 3*size*risk`, which is reported `delay` decisions later. The best rule is known."""

    decisions: int = 30
    delay: int = 0
    factor: float = 1.0
    scales: tuple = (1.0, 1.0, 1.0, 1.0)

    def __call__(self, policy, case):
        rng, costs = np.random.default_rng(case), []
        offers = rng.random((self.decisions, 5, 4))
        for options, count in zip(offers, rng.integers(1, 6, self.decisions), strict=True):
            price, size, risk, _ = options[policy.choose(options[:count] * self.scales)].tolist()
            costs.append(price + 3 * size * risk)
            if self.factor:
                policy.feedback(-self.factor * (costs[-1 - self.delay] if len(costs) > self.delay else 0))
        if self.factor and self.delay:
            policy.feedback(-self.factor * sum(costs[-self.delay :]))
        return sum(costs)


def problem_of(evaluate, incumbent="-price", space=SPACE, **settings):
    cases = {"odd": range(1, 200, 2), "even": range(0, 200, 2)}
    return lk.Problem(
        space, space.parse(incumbent) if isinstance(incumbent, str | dict) else incumbent, cases, evaluate, **settings
    )


def share_of_the_possible_gain(rule, scales=(1.0, 1.0, 1.0, 1.0)):
    old, best = (Market(600)(SPACE.parse(text), 1000) for text in ("-price", "-price - 3*size*risk"))
    return (old - Market(600, scales=scales)(rule, 1000)) / (old - best)


@pytest.fixture(scope="module")
def late():
    return lk.learn(problem_of(Market(60, delay=2)), "credit", budget=300)


def test_it_finds_the_interaction_that_the_incumbent_lacks(late):
    assert late.accepted
    assert any("risk" in part and "size" in part for part in SPACE.parts(late.best))
    assert share_of_the_possible_gain(late.best) > 0.95
    credits = {row["term"]: row["credit"] for row in late.notes["decisions"]["terms"]}
    assert SPACE.parse(" + ".join(credits)) == late.best
    assert all(max(credit.values()) < 0.02 for term, credit in credits.items() if "junk" in term)
    assert min(next(credit for term, credit in credits.items() if "price" in term).values()) > 0.02


def lost_sales(policy, case, periods=1000):
    """Zipkin's test bed, with a lead time of 4. The best base stock costs 5.2 a period, and the optimum is 4.73."""
    stock, ordered, total, options = 5, [4, 4, 4], 0.0, np.zeros((13, 3))
    options[:, 0] = np.arange(13)
    for demand in np.random.default_rng(case).poisson(5, periods).tolist():
        options[:, 1], options[:, 2] = options[:, 0] + stock + sum(ordered), stock
        ordered.append(policy.choose(options))
        cost = max(stock - demand, 4 * (demand - stock))
        stock, total = max(stock - demand, 0) + ordered.pop(0), total + cost
        policy.feedback(-cost)
    return total / periods


def test_a_quantity_is_learned_from_a_few_long_runs():
    space = Decisions(["order", "position", "stock"])
    base_stock = space.parse("50*position - position^2")
    result = lk.learn(lk.Problem(space, base_stock, {"all": lambda case: case}, lost_sales), "credit", budget=40)
    assert result.notes["decisions"]["trust"] > 0
    assert lost_sales(result.guess, 10**6, 5000) < 0.96 * lost_sales(base_stock, 10**6, 5000)


def test_feedback_that_comes_far_too_late_helps_if_it_is_addressed():
    def evaluate(policy, case):
        offers = np.random.default_rng(case).random((400, 5, 4))
        price, size, risk, _ = np.array([options[policy.choose(options)] for options in offers]).T
        for number, cost in enumerate(price + 3 * size * risk):
            policy.feedback(-cost, to=number)
        return sum(price + 3 * size * risk)

    result = lk.learn(lk.Problem(SPACE, SPACE.parse("-price"), {"all": range(99)}, evaluate), "credit", budget=30)
    assert share_of_the_possible_gain(result.guess) > 0.85


def test_feedback_to_no_decision_stops_the_search():
    def evaluate(policy, case):
        policy.feedback(-1, to=policy.choose(np.eye(4)) + 1)
        return 1.0

    with pytest.raises(lk.LearnkitError, match=r"to=\d, which is no decision of this run"):
        lk.learn(problem_of(evaluate), "credit", budget=100)


def test_several_kinds_of_decision_are_learned_together(tmp_path):
    space = Decisions({"buy": ["price", "risk"], "ship": ["time", "toll", "junk"], "never": ["x"]})

    def evaluate(policy, case):
        rng, total = np.random.default_rng(case), 0.0
        for kind in rng.choice(["buy", "ship"], 80):
            options = rng.random((4, 2 if kind == "buy" else 3))
            cost = options[policy[kind].choose(options), :2] @ [1, 2]
            policy.feedback(-cost)
            total += cost
        return total

    problem = problem_of(evaluate, {"buy": "-price", "ship": "-time", "never": "x"}, space)
    result = lk.learn(problem, "credit", budget=120, journal=tmp_path / "run.db")
    assert result.accepted
    for kind, width in (("buy", 2), ("ship", 3)):
        assert result.best[kind].choose(np.array([[0.2, 0.7, 0.5], [0.7, 0.2, 0.5]])[:, :width]) == 1
    assert str(result.best["never"]) == "x"
    assert "ship: " in str(result)
    assert lk.learn(problem, "credit", budget=120, journal=tmp_path / "run.db").best == result.best


def test_a_game_whose_result_is_its_length_is_learned():
    def evaluate(policy, case):
        rng, danger = np.random.default_rng(case), 0.0
        for turn in range(1, 400):
            options = rng.random((4, 4))
            danger = 0.5 * danger + options[policy.choose(options), :2].sum()
            if rng.random() < 0.002 * danger**5:
                return turn
            policy.feedback(1.0)
        return 400

    rule = lk.learn(problem_of(evaluate, maximize=True), "credit", budget=300).notes["decisions"]["rule"]
    assert SPACE.parse(rule).choose([[0.2, 0.9, 0.5, 0.5], [0.4, 0.1, 0.5, 0.5]]) == 1


def test_among_many_features_the_few_that_matter_are_found():
    space = Decisions([f"x{place}" for place in range(30)])

    def evaluate(policy, case):
        total = 0.0
        for options in np.random.default_rng(case).random((100, 4, 30)):
            cost = options[policy.choose(options), :3].sum()
            policy.feedback(-cost)
            total += cost
        return total

    result = lk.learn(problem_of(evaluate, "-x0", space), "credit", budget=120)
    assert result.accepted
    assert {"x0", "x1", "x2"} <= set(result.best.expression.uses)


def test_the_decisions_shown_are_ones_where_the_rules_differ(late):
    for found in late.notes["decisions"]["differences"]:
        assert late.best.choose(found["options"]) == 0
        assert SPACE.parse("-price").choose(found["options"]) == 1
    assert len(late.notes["decisions"]["differences"]) == 2


def test_the_text_and_the_page_say_why(late, tmp_path):
    write_page(tmp_path / "page.html", late)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("Why this rule", "new choice", "risk"))
    assert "feedback follows the results" in " ".join(str(late).split())


def test_a_learned_rule_saves_and_takes_structural_credit(late, tmp_path):
    lk.save(tmp_path / "rule.json", SPACE, late.best)
    assert lk.load(tmp_path / "rule.json", SPACE) == pickle.loads(pickle.dumps(late.best)) == late.best
    found = credit.structural(late, 100, method="leave-one-out").overall
    assert set(found) == set(SPACE.parts(late.best))
    assert max(credit for term, credit in found.items() if "risk" in term) > 0


@pytest.mark.parametrize(
    ("market", "words"),
    [
        (Market(factor=0), "No feedback"),
        (Market(factor=-1e6, scales=(1e-9, 1e12, 1e-3, 1e6)), "sign was reversed"),
    ],
)
def test_neither_the_feedback_nor_the_features_need_any_scale(market, words):
    result = lk.learn(problem_of(market), "credit", budget=200)
    assert share_of_the_possible_gain(result.best, market.scales) > 0.8
    assert words in str(result)


@pytest.mark.parametrize("market", [Market(1), Market(scales=(1, 1, 1, 1e300))])
def test_a_single_decision_or_a_vast_feature_does_no_harm(market):
    result = lk.learn(problem_of(market, "1 - price"), "credit", budget=200)
    assert "1" not in SPACE.parts(SPACE.parse(result.notes["decisions"]["rule"]))
    assert share_of_the_possible_gain(result.verdict.hypothesis, market.scales) > 0


def test_feedback_that_rewards_the_wrong_thing_is_not_followed():
    class Misled:
        def __init__(self, policy):
            self.policy, self.feedback = policy, lambda _: None

        def choose(self, options):
            choice = self.policy.choose(options)
            self.policy.feedback(options[choice, 3] - options[choice, 0])
            return choice

    result = lk.learn(problem_of(lambda policy, case: Market()(Misled(policy), case)), "credit", budget=200)
    assert share_of_the_possible_gain(result.best) > 0.8


def test_where_direct_tests_show_no_gain_population_takes_over():
    result = lk.learn(problem_of(Market(8, factor=0), "-price - 3*size*risk"), "credit", budget=500)
    assert not result.accepted
    assert "Direct tests showed no gain" in result.notes["decisions"]["fallback"]


def test_a_simulator_that_never_asks_is_searched_as_a_black_box():
    def evaluate(policy, case):
        return 1 + abs(policy.priorities([[1, 0, 0, 0]])[0] - 2)

    result = lk.learn(problem_of(evaluate), "credit", budget=200)
    assert result.accepted
    assert "No recorded run" in result.notes["decisions"]["fallback"]


class FirstCome:
    def choose(self, options):
        return 0

    def feedback(self, reward):
        pass


@pytest.mark.parametrize("incumbent", ["0", FirstCome()])
def test_it_starts_from_a_rule_with_no_preference(incumbent):
    result = lk.learn(problem_of(Market(), incumbent), "credit", budget=200)
    assert share_of_the_possible_gain(result.best) > 0.7


def test_it_steers_toward_the_subdomain_that_would_lose():
    def evaluate(policy, case):
        """Following the mean would favour large sizes, which odd cases pay for."""
        weights = np.array([1, 0.3 if case % 2 else -2, 0.6, 0])
        offers = np.random.default_rng(case).random((80, 4, 4))
        return 160 + sum(options[policy.choose(options)] @ weights for options in offers)

    assert lk.learn(problem_of(evaluate), "credit", budget=500).accepted


def test_rules_keep_to_the_spaces_size_and_operators():
    space = Decisions(SPACE.features, operators=["+"], max_size=8)
    result = lk.learn(problem_of(Market(), space=space), "credit", budget=150)
    assert result.accepted
    assert space.contains(result.best)
    assert set(space.parts(result.best)) <= set(space.features)


def test_explorers_that_crash_the_simulator_are_left_out():
    def evaluate(policy, case):
        cost = Market()(policy, case)
        if "perturbed" in str(policy) and int(cost * 1e6) % 4 == 0:
            raise RuntimeError("deadlock")
        return cost

    assert lk.learn(problem_of(evaluate), "credit", budget=200).accepted


@pytest.mark.parametrize("method", ["td-lambda:lam=0.5", credit.Window(8), credit.Inferred])
def test_any_temporal_method_serves(method):
    result = lk.learn(problem_of(Market(15)), Credit(method), budget=120)
    assert result.notes["decisions"]["method"] in ("TDLambda", "Window", "Inferred")
    assert share_of_the_possible_gain(result.verdict.hypothesis) > 0.5


@attrs.frozen
class Lagged:
    """A researcher's own method: a decision earns the reward that comes `lag` decisions later."""

    lag: int

    def update(self, episode):
        pass

    def effects(self, episode):
        return np.roll(np.array(episode.rewards) - np.mean(episode.rewards), -self.lag)


def test_a_method_is_trusted_only_if_its_credit_predicts_the_results():
    problem = problem_of(Market(100, delay=3))
    results = [lk.learn(problem, Credit(Lagged(lag)), budget=150) for lag in (20, 3)]
    assert [result.notes["decisions"]["trust"] > 0 for result in results] == [False, True]
    assert all(share_of_the_possible_gain(result.guess) > 0.5 for result in results)


def test_a_method_that_gives_too_few_effects_is_named():
    class Lazy(Lagged):
        def effects(self, episode):
            return [0.0]

    with pytest.raises(lk.LearnkitError, match=r"Lazy\.effects must give one finite number for each"):
        lk.learn(problem_of(Market()), Credit(Lazy(0)), budget=100)


@pytest.mark.parametrize(("method", "message"), [("windo-w-w", "windo-w-w"), (3, "not a temporal method")])
def test_a_wrong_method_is_refused_at_once(method, message):
    with pytest.raises(lk.LearnkitError, match=message):
        Credit(method)


def test_another_space_is_refused():
    with pytest.raises(lk.LearnkitError, match="space Decisions, not of Formula"):
        lk.learn(problem_of(lambda formula, case: 1.0, "x", Formula(["x"])), "credit", budget=100)


SHORT = problem_of(Market(12))


@pytest.fixture(scope="module")
def plain():
    return lk.learn(SHORT, "credit", budget=120)


def test_the_same_rule_comes_from_reversed_feedback(plain):
    assert (
        lk.learn(problem_of(Market(12, factor=-1)), "credit", budget=120).notes["decisions"]["rule"]
        == plain.notes["decisions"]["rule"]
    )


def test_the_same_rule_comes_from_workers(plain):
    assert lk.learn(SHORT, "credit", budget=120, workers=2).notes == plain.notes


def test_the_same_rule_comes_after_an_interruption(plain, tmp_path):
    calls = itertools.count()

    def evaluate(policy, case):
        if next(calls) == 45:
            raise KeyboardInterrupt
        return SHORT.evaluate(policy, case)

    problem, settings = (
        attrs.evolve(SHORT, evaluate=evaluate),
        {"budget": 120, "journal": tmp_path / "run.db"},
    )
    with pytest.raises(KeyboardInterrupt):
        lk.learn(problem, "credit", **settings)
    assert lk.learn(problem, "credit", **settings).notes == plain.notes
    assert next(calls) < plain.evaluations + 15


def test_the_same_rule_comes_by_ask_and_tell(plain):
    with lk.Run(attrs.evolve(SHORT, evaluate=None), "credit", budget=120) as run:
        while not run.finished:
            for job in reversed(run.ask(8)):
                run.tell(job.id, SHORT.evaluate(job.hypothesis, job.case))
        assert run.result().notes == plain.notes


def test_no_trace_outlives_its_round(monkeypatch):
    alive, most, read = weakref.WeakSet(), [], DecisionTrace.from_bytes

    def watched(data):
        alive.add(trace := read(data))
        most.append(len(alive))
        return trace

    monkeypatch.setattr(DecisionTrace, "from_bytes", watched)
    lk.learn(problem_of(Market(5)), "credit", budget=250)
    assert max(most) < len(most) / 2


def test_a_product_of_features_that_may_grow_is_capped():
    rng = np.random.default_rng(0)
    options = np.column_stack([rng.integers(4, size=500), rng.exponential(size=500), rng.random(500)])
    space = Decisions(["queue", "backlog", "share"])
    terms = [space.parse(text) for text, _ in compound_terms(space, Sample(options, np.full(250, 2)))]
    assert space.parse("backlog*share") in terms
    assert max(abs(term.priorities([[1e6, 1e6, 0.5]])[0]) for term in terms) < 1e8
