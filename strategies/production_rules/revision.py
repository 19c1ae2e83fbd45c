"""Waterman's repairs to a list of rules, each kept if it shortens the description of rules and errors together."""

from collections.abc import Collection, Hashable, Iterable

from learnkit.spaces import DecisionList, Production

from .growth import Grower
from .refinement import LEAST_SAVING, Refiner, Stakes
from .training_set import Rows, TrainingSet

_SLACK_BITS = 64  # The description may lengthen by so much while rules are added, since later ones may repay it.
_MOST_PASSES = 4


class Reviser:
    """Revises whole lists of rules, by the minimum description length principle."""

    def __init__(self, training: TrainingSet, refiner: Refiner) -> None:
        self._training, self._refiner = training, refiner
        self._grower = Grower(training, training.columns)

    def length(self, rules: DecisionList) -> float:
        """The bits that describe the rules and their errors."""
        return self._training.error_bits(self.errors(rules).bit_count()) + sum(map(self._refiner.bits, rules.rules))

    def errors(self, rules: DecisionList) -> Rows:
        """The rows that the rules label wrongly."""
        return self._training.all_rows & ~self._right_from(rules)[0]

    def revise(self, rules: DecisionList) -> DecisionList:
        """Add, repair and merge rules in passes, for as long as the description gets shorter."""
        if rules.rules:
            rules = min(rules, self._sweep(rules, grow=True), key=self.length)
        best = rules
        for _ in range(_MOST_PASSES):
            rules = self._sweep(self._cover(rules), grow=True)
            rules = self._sweep(self._merge(self._sweep(rules, grow=False)), grow=False)
            if self.length(rules) > self.length(best) - LEAST_SAVING:
                break
            best = rules
        return DecisionList(map(self._refiner.trim, best.rules), best.default)

    def advised(self, rules: DecisionList, row: int, label: Hashable, relevant: Collection[str]) -> DecisionList:
        """Insert a rule on the relevant attributes above the rule that gets this row wrong, if that pays."""
        training = self._training
        fires = [training.covered(rule.conditions, 1 << row) != 0 for rule in rules.rules]
        place = [*fires, True].index(True)
        reach, right_below = self._reach(rules.rules[:place]), self._right_from(rules)[place]
        stakes = self._stakes(label, reach, right_below, self._bits_per_error(rules))
        body = Grower(training, relevant).grow(training.nominal_values(row, relevant), stakes.fixes, stakes.breaks)
        rule = self._refiner.refine(Production(body, label), stakes)
        if not rule.conditions or self._refiner.saving(rule, stakes) <= 0:
            return rules
        return DecisionList([*rules.rules[:place], rule, *rules.rules[place:]], rules.default)

    def _cover(self, start: DecisionList) -> DecisionList:
        """Insert rules above the default for the errors that it causes, the most reliable rule first."""
        training, rules = self._training, list(start.rules)
        left = self._reach(rules)
        errors = self.errors(start).bit_count()
        over_shortest = 0.0
        labels = [label for label, rows in training.labelled.items() if rows & left and label != start.default]
        candidates = {label: self._new_rule(label, left) for label in labels}
        look_ahead = dict.fromkeys(labels, True)  # It is slow, so a label loses it the first time that it fails.

        def outcome(rule: Production) -> tuple[float, int]:
            """The bits by which the rule would lengthen the description, and the errors that it would save."""
            covered = training.covered(rule.conditions, left)
            fixed, broken = ((covered & training.labelled[label]).bit_count() for label in (rule.label, start.default))
            saved = training.error_bits(errors) - training.error_bits(errors - fixed + broken)
            return self._refiner.bits(rule) - saved, fixed - broken

        while candidates:
            rule = candidates.pop(max(candidates, key=lambda label: self._precision(candidates[label], left)))
            if look_ahead[rule.label] and outcome(rule)[0] >= 0:
                other = self._new_rule(rule.label, left, look_ahead=True)
                look_ahead[rule.label] = outcome(other)[0] < 0
                rule = other if look_ahead[rule.label] else rule
            longer, saved = outcome(rule)
            if saved > 0 and rule.conditions and over_shortest + longer <= _SLACK_BITS:
                rules.append(rule)
                left &= ~training.covered(rule.conditions, left)
                errors -= saved
                over_shortest = max(over_shortest + longer, 0)
                if left & training.labelled[rule.label]:
                    candidates[rule.label] = self._new_rule(rule.label, left)
        return DecisionList(rules, start.default)

    def _new_rule(self, label: Hashable, rows: Rows, look_ahead: bool = False) -> Production:
        positives = rows & self._training.labelled[label]
        negatives = rows & ~positives
        first = self._grower.look_ahead(positives, negatives) if look_ahead and positives else ()
        grown = self._grower.grow(first, positives, negatives)
        return Production(self._refiner.prune(grown, positives, negatives), label)

    def _precision(self, rule: Production, rows: Rows) -> float:
        """The share of the covered rows that have the rule's label, with Laplace's correction."""
        covered = self._training.covered(rule.conditions, rows)
        return ((covered & self._training.labelled[rule.label]).bit_count() + 1) / (covered.bit_count() + 2)

    def _sweep(self, start: DecisionList, grow: bool) -> DecisionList:
        """Repair each rule in turn, given those above it as repaired and those below it as they stand."""
        rules: list[Production] = []
        bits_per_error, reach = self._bits_per_error(start), self._training.all_rows
        for old, right_below in zip(start.rules, self._right_from(start)[1:], strict=True):
            if (rule := self._repair(old, reach, right_below, bits_per_error, grow)) is None:
                continue
            exception = self._exception(rule, reach, right_below, bits_per_error) if grow else None
            for kept in [exception, rule] if exception else [rule]:
                if not kept.conditions:
                    return DecisionList(rules, kept.label)
                rules.append(kept)
                reach &= ~self._training.covered(kept.conditions, reach)
        return DecisionList(rules, self._commonest(reach, start.default))

    def _merge(self, rules: DecisionList) -> DecisionList:
        """Let a rule take over from the next of its form: the same label, and the same attributes tested.

        No sweep sees that gain, as those rows are right already.
        """
        latest: dict[Hashable, Production] = {}
        length, bits_per_error = self.length(rules), self._bits_per_error(rules)
        for rule in rules.rules:
            form = rule.label, *(condition.attribute for condition in rule.conditions)
            earlier, latest[form] = latest.get(form), rule
            if earlier is None or earlier == rule:
                continue
            others = [other for other in rules.rules if other is not rule]
            place = others.index(earlier)
            right_below = self._right_from(DecisionList(others[place + 1 :], rules.default))[0]
            stakes = self._stakes(rule.label, self._reach(others[:place]), right_below, bits_per_error)
            others[place] = self._refiner.refine(earlier, stakes)
            merged = DecisionList(others, rules.default)
            if (shorter := self.length(merged)) < length - LEAST_SAVING:
                rules, length, latest[form] = merged, shorter, others[place]
        return rules

    def _repair(
        self, rule: Production, reach: Rows, right_below: Rows, bits_per_error: float, grow: bool
    ) -> Production | None:
        """Change the rule's action, values or variables, whichever pays best; None if it is better deleted."""
        covered = self._training.covered(rule.conditions, reach)
        given = self._refiner.is_given(rule)
        if given and not covered:
            return rule
        options: list[tuple[float, Production | None]] = []
        for label in dict.fromkeys([rule.label, self._commonest(covered, rule.label)]):
            stakes = self._stakes(label, reach, right_below, bits_per_error)
            bodies = [rule.conditions]
            if grow:
                seeds = [rule.conditions] if given else [rule.conditions, ()]
                bodies += [self._grower.grow(body, stakes.fixes, stakes.breaks) for body in seeds]
            for unrefined in dict.fromkeys(Production(body, label) for body in bodies):
                option = self._refiner.refine(unrefined, stakes)
                options.append((self._refiner.saving(option, stakes), option))
        options.append((-LEAST_SAVING, None))
        _, best = max(options, key=lambda option: option[0])
        return best

    def _exception(self, rule: Production, reach: Rows, right_below: Rows, bits_per_error: float) -> Production | None:
        """A rule to insert above this one, for its commonest error."""
        covered = self._training.covered(rule.conditions, reach)
        wrong = covered & ~self._training.labelled[rule.label]
        if not wrong:
            return None
        label = self._commonest(wrong, rule.label)
        stakes = self._stakes(label, reach, (covered & ~wrong) | (right_below & ~covered), bits_per_error)
        body = self._grower.grow((), stakes.fixes & covered, stakes.breaks)
        exception = self._refiner.refine(Production(body, label), stakes)
        return exception if self._refiner.saving(exception, stakes) > LEAST_SAVING else None

    def _bits_per_error(self, rules: DecisionList) -> float:
        """The bits that one error more would cost: many on clean examples, few on noisy ones."""
        errors = self.errors(rules).bit_count()
        return max(self._training.error_bits(errors + 1) - self._training.error_bits(errors), 1.0)

    def _stakes(self, label: Hashable, reach: Rows, right_below: Rows, bits_per_error: float) -> Stakes:
        """`reach` are the rows that get to a place in the list; `right_below`, those that later rules get right."""
        labelled = self._training.labelled[label]
        return Stakes(reach & labelled & ~right_below, reach & right_below & ~labelled, bits_per_error)

    def _reach(self, rules: Iterable[Production]) -> Rows:
        """The rows that get past these rules."""
        left = self._training.all_rows
        for rule in rules:
            left &= ~self._training.covered(rule.conditions, left)
        return left

    def _right_from(self, rules: DecisionList) -> list[Rows]:
        """For each place in the list, the rows that the rules from there on would label correctly."""
        training = self._training
        right = [training.labelled[rules.default]]
        for rule in reversed(rules.rules):
            covered = training.covered(rule.conditions, training.all_rows)
            right.append((covered & training.labelled[rule.label]) | (right[-1] & ~covered))
        return right[::-1]

    def _commonest(self, rows: Rows, favourite: Hashable) -> Hashable:
        """The commonest label among these rows. A tie goes to the `favourite`."""
        labelled = self._training.labelled
        return max([favourite, *labelled], key=lambda label: (rows & labelled[label]).bit_count())
