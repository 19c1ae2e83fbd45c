"""Waterman's repairs to a list of rules. One is kept when it shortens the description of rules and errors together."""

from collections.abc import Collection, Hashable, Iterable

from learnkit.spaces import DecisionList, Production

from .evidence import Evidence, Rows
from .growth import Grower
from .tuning import TINY, Stakes, Tuner

SLACK = 64  # bits by which the description may lengthen while rules are added, in the hope that later ones repay it
PASSES = 4


class Reviser:
    def __init__(self, evidence: Evidence, tuner: Tuner) -> None:
        self._evidence, self._tuner = evidence, tuner
        self._grower = Grower(evidence, evidence.columns)

    def length(self, rules: DecisionList) -> float:
        """The bits that describe the rules and their errors."""
        return self._evidence.errors_price(self.errors(rules).bit_count()) + sum(map(self._tuner.price, rules.rules))

    def errors(self, rules: DecisionList) -> Rows:
        return self._evidence.everything & ~self._right_from(rules)[0]

    def revise(self, rules: DecisionList) -> DecisionList:
        """Add, repair and merge rules in passes, for as long as the description gets shorter."""
        if rules.rules:
            rules = min(rules, self._sweep(rules, grow=True), key=self.length)
        best = rules
        for _ in range(PASSES):
            rules = self._sweep(self._cover(rules), grow=True)
            rules = self._sweep(self._merge(self._sweep(rules, grow=False)), grow=False)
            if self.length(rules) > self.length(best) - TINY:
                break
            best = rules
        return DecisionList(map(self._tuner.trim, best.rules), best.default)

    def advised(self, rules: DecisionList, row: int, label: Hashable, relevant: Collection[str]) -> DecisionList:
        """Insert a rule on the relevant attributes above the rule that gets this row wrong, if that pays."""
        evidence = self._evidence
        fires = [evidence.covered(rule.conditions, 1 << row) != 0 for rule in rules.rules]
        place = [*fires, True].index(True)
        reach, right_below = self._reach(rules.rules[:place]), self._right_from(rules)[place]
        stakes = self._stakes(label, reach, right_below, self._worth(rules))
        body = Grower(evidence, relevant).grow(evidence.nominal_values(row, relevant), stakes.wins, stakes.losses)
        rule = self._tuner.tune(Production(body, label), stakes)
        if not rule.conditions or self._tuner.value(rule, stakes) <= 0:
            return rules
        return DecisionList([*rules.rules[:place], rule, *rules.rules[place:]], rules.default)

    def _cover(self, start: DecisionList) -> DecisionList:
        """Insert rules above the default for the errors that it causes, the most reliable rule first."""
        evidence, rules = self._evidence, list(start.rules)
        left = self._reach(rules)
        errors = self.errors(start).bit_count()
        over = 0.0  # how much longer the description is than the shortest so far
        labels = [label for label, rows in evidence.labelled.items() if rows & left and label != start.default]
        offers = {label: self._new_rule(label, left) for label in labels}
        look_ahead = dict.fromkeys(labels, True)  # it is slow, so a label loses it the first time that it fails

        def outcome(rule: Production) -> tuple[float, int]:
            """The bits by which the rule would lengthen the description, and the errors that it would save."""
            covered = evidence.covered(rule.conditions, left)
            fixed, broken = ((covered & evidence.labelled[label]).bit_count() for label in (rule.label, start.default))
            saved = evidence.errors_price(errors) - evidence.errors_price(errors - fixed + broken)
            return self._tuner.price(rule) - saved, fixed - broken

        while offers:
            rule = offers.pop(max(offers, key=lambda label: self._precision(offers[label], left)))
            if look_ahead[rule.label] and outcome(rule)[0] >= 0:
                other = self._new_rule(rule.label, left, look_ahead=True)
                look_ahead[rule.label] = outcome(other)[0] < 0
                rule = other if look_ahead[rule.label] else rule
            longer, saved = outcome(rule)
            if saved > 0 and rule.conditions and over + longer <= SLACK:
                rules.append(rule)
                left &= ~evidence.covered(rule.conditions, left)
                errors, over = errors - saved, max(over + longer, 0)
                if left & evidence.labelled[rule.label]:
                    offers[rule.label] = self._new_rule(rule.label, left)
        return DecisionList(rules, start.default)

    def _new_rule(self, label: Hashable, rows: Rows, look_ahead: bool = False) -> Production:
        wanted = rows & self._evidence.labelled[label]
        unwanted = rows & ~wanted
        first = self._grower.look_ahead(wanted, unwanted) if look_ahead and wanted else ()
        return Production(self._tuner.prune(self._grower.grow(first, wanted, unwanted), wanted, unwanted), label)

    def _precision(self, rule: Production, rows: Rows) -> float:
        covered = self._evidence.covered(rule.conditions, rows)
        return ((covered & self._evidence.labelled[rule.label]).bit_count() + 1) / (covered.bit_count() + 2)

    def _sweep(self, start: DecisionList, grow: bool) -> DecisionList:
        """Repair each rule in turn, given those above it as repaired and those below it as they stand."""
        rules: list[Production] = []
        worth, reach = self._worth(start), self._evidence.everything
        for old, right_below in zip(start.rules, self._right_from(start)[1:], strict=True):
            if (rule := self._repair(old, reach, right_below, worth, grow)) is None:
                continue
            exception = self._exception(rule, reach, right_below, worth) if grow else None
            for kept in [exception, rule] if exception else [rule]:
                if not kept.conditions:
                    return DecisionList(rules, kept.label)
                rules.append(kept)
                reach &= ~self._evidence.covered(kept.conditions, reach)
        return DecisionList(rules, self._commonest(reach, start.default))

    def _merge(self, rules: DecisionList) -> DecisionList:
        """Let a rule take over from the next of its form. No sweep sees that gain, as those rows are right already."""
        latest: dict[Hashable, Production] = {}  # by form: the label, and the attributes tested
        length, worth = self.length(rules), self._worth(rules)
        for rule in rules.rules:
            form = rule.label, *(condition.attribute for condition in rule.conditions)
            earlier, latest[form] = latest.get(form), rule
            if earlier is None or earlier == rule:
                continue
            others = [other for other in rules.rules if other is not rule]
            place = others.index(earlier)
            right_below = self._right_from(DecisionList(others[place + 1 :], rules.default))[0]
            stakes = self._stakes(rule.label, self._reach(others[:place]), right_below, worth)
            others[place] = self._tuner.tune(earlier, stakes)
            merged = DecisionList(others, rules.default)
            if (shorter := self.length(merged)) < length - TINY:
                rules, length, latest[form] = merged, shorter, others[place]
        return rules

    def _repair(self, rule: Production, reach: Rows, right_below: Rows, worth: float, grow: bool) -> Production | None:
        """Change the rule's action, values or variables, whichever pays best; None if it is better deleted."""
        covered = self._evidence.covered(rule.conditions, reach)
        given = self._tuner.is_given(rule)
        if given and not covered:
            return rule
        options: list[tuple[float, Production | None]] = []
        for label in dict.fromkeys([rule.label, self._commonest(covered, rule.label)]):
            stakes = self._stakes(label, reach, right_below, worth)
            bodies = [rule.conditions]
            if grow:
                seeds = [rule.conditions] if given else [rule.conditions, ()]
                bodies += [self._grower.grow(body, stakes.wins, stakes.losses) for body in seeds]
            for untuned in dict.fromkeys(Production(body, label) for body in bodies):
                option = self._tuner.tune(untuned, stakes)
                options.append((self._tuner.value(option, stakes), option))
        return max([*options, (-TINY, None)], key=lambda option: option[0])[1]

    def _exception(self, rule: Production, reach: Rows, right_below: Rows, worth: float) -> Production | None:
        """A rule to insert above this one, for its commonest error."""
        covered = self._evidence.covered(rule.conditions, reach)
        wrong = covered & ~self._evidence.labelled[rule.label]
        if not wrong:
            return None
        label = self._commonest(wrong, rule.label)
        stakes = self._stakes(label, reach, (covered & ~wrong) | (right_below & ~covered), worth)
        body = self._grower.grow((), stakes.wins & covered, stakes.losses)
        exception = self._tuner.tune(Production(body, label), stakes)
        return exception if self._tuner.value(exception, stakes) > TINY else None

    def _worth(self, rules: DecisionList) -> float:
        """The bits that one error more would cost: many on clean examples, few on noisy ones."""
        errors = self.errors(rules).bit_count()
        return max(self._evidence.errors_price(errors + 1) - self._evidence.errors_price(errors), 1.0)

    def _stakes(self, label: Hashable, reach: Rows, right_below: Rows, worth: float) -> Stakes:
        """`reach` are the rows that get to a place in the list; `right_below`, those that later rules get right."""
        labelled = self._evidence.labelled[label]
        return Stakes(reach & labelled & ~right_below, reach & right_below & ~labelled, worth)

    def _reach(self, rules: Iterable[Production]) -> Rows:
        """The rows that get past these rules."""
        left = self._evidence.everything
        for rule in rules:
            left &= ~self._evidence.covered(rule.conditions, left)
        return left

    def _right_from(self, rules: DecisionList) -> list[Rows]:
        """For each place in the list, the rows that the rules from there on would label correctly."""
        evidence = self._evidence
        right = [evidence.labelled[rules.default]]
        for rule in reversed(rules.rules):
            covered = evidence.covered(rule.conditions, evidence.everything)
            right.append((covered & evidence.labelled[rule.label]) | (right[-1] & ~covered))
        return right[::-1]

    def _commonest(self, rows: Rows, favourite: Hashable) -> Hashable:
        labelled = self._evidence.labelled
        return max([favourite, *labelled], key=lambda label: (rows & labelled[label]).bit_count())
