"""A domain theory, which is also a rule space: a hypothesis is a tuple of learned rules."""

import functools
from collections.abc import Collection, Iterable
from typing import Any

from learnkit.checks import check_count
from learnkit.errors import LearnkitError
from learnkit.spaces.horn.clauses import name_variables, write
from learnkit.spaces.horn.proof import LearnedRule, Proof
from learnkit.spaces.horn.prover import Database, Step, solve
from learnkit.spaces.horn.reader import read_clauses, read_query, read_terms
from learnkit.spaces.horn.terms import Bindings, instantiate, predicate, unify_terms

Learned = tuple[LearnedRule, ...]


class Theory:
    """A domain theory of Horn clauses. As a rule space, its hypotheses are tuples of `LearnedRule`.

    Args:
        text: the clauses, in Prolog's syntax.
        operational: predicates that a learned rule may mention, as `liftable` or `liftable/1`, besides the built-in
            ones and those that no rule defines.
        max_steps: the most that the search for one proof may cost. A query that needs more is an error.
    """

    def __init__(self, text: str, *, operational: Iterable[str] = (), max_steps: int = 100_000) -> None:
        check_count("max_steps", max_steps)
        clauses = read_clauses(text, "the theory")
        if not clauses:
            raise LearnkitError("The theory has no clauses. Write rules such as: cup(X) :- stable(X), liftable(X).")
        self.clauses = tuple(map(str, clauses))
        self.operational = tuple(sorted(map(str, _as_tuple(operational))))
        self.max_steps = max_steps
        self._database = Database(clauses)
        mentioned = {predicate(goal) for clause in clauses for goal in (clause.head, *clause.body)}
        self._declared = {each for name in self.operational for each in _predicates_named(name, mentioned)}
        self._derived = {predicate(clause.head) for clause in clauses if clause.body}
        self._loop_suffix = "_loop"  # It grows until a learned loop's name cannot clash with a predicate's.
        while any(name.endswith(self._loop_suffix) for name, _ in mentioned):
            self._loop_suffix += "_"

    def prove(self, query: str, rules: Iterable[LearnedRule] = ()) -> Proof:
        """Search depth first for a proof.

        Args:
            query: a goal, `cup(o1)`, or facts that hold for it alone and then a goal, `light(o1). ?- cup(o1).`
            rules: learned rules, which are tried before the theory's own.

        Returns:
            The first proof, which is false if there is none.
        """
        goal, facts = read_query(query)
        rules = _as_tuple(rules)
        if not self.contains(rules):
            raise LearnkitError("The rules must come from a proof's generalize(), or from the theory's decode().")
        databases = {"learned": _database(rules), "query": Database(facts), "theory": self._database}
        search = solve(goal, databases, self.max_steps)
        operational = [self._is_operational(step) for step in search.steps]
        return Proof(query=goal, search=search, operational=operational, loop_suffix=self._loop_suffix)

    def _is_operational(self, step: Step) -> bool:
        name = predicate(step.goal)
        if step.source in ("query", "built-in") or name in self._declared:
            return True
        return step.source == "theory" and name not in self._derived

    def contains(self, rules: Any) -> bool:
        """Return whether `rules` is a tuple of learned rules."""
        return isinstance(rules, tuple) and all(isinstance(rule, LearnedRule) for rule in rules)

    def parts(self, rules: Learned) -> Learned:
        """Return the `rules` themselves, as the parts among which credit is shared."""
        return rules

    def keep(self, rules: Learned, parts: Collection[LearnedRule], baseline: Learned | None) -> Learned:
        """Return those of the `rules` that are among the `parts` or in the `baseline`."""
        return tuple(rule for rule in rules if rule in parts or rule in (baseline or ()))

    def encode(self, rules: Learned) -> list[str]:
        """Return the text of each of the `rules`."""
        return [str(rule) for rule in rules]

    def decode(self, data: Any) -> Learned:
        """Return the rules for `data`, a list of their texts. Nothing checks that they follow from the theory."""
        if not isinstance(data, list | tuple):
            raise LearnkitError(f"Learned rules are stored as a list of texts, not as a {type(data).__name__}.")
        rules = [tuple(read_clauses(text, f"learned rule {number}")) for number, text in enumerate(data, 1)]
        if not all(rules):
            raise LearnkitError(f"Learned rule {rules.index(()) + 1} is empty. Remove it.")
        return tuple(map(LearnedRule, rules))

    def describe(self, rules: Learned) -> str:
        """Return the `rules` in Prolog's syntax, a clause a line."""
        return "\n".join(map(str, rules)) or "the theory alone"

    def __str__(self) -> str:
        return "\n".join(self.clauses)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "theory", "clauses": self.clauses, "operational": self.operational, "max_steps": self.max_steps}


def unify(left: str, right: str) -> dict[str, str] | None:
    """Find the most general unifier of two terms, with the occurs check.

    Args:
        left: a term in Prolog's syntax, such as `knows(john, X)`.
        right: another. A variable's name means the same in both.

    Returns:
        The text of each bound variable's value, by its name, or None if the terms do not unify.
    """
    terms = read_terms(left, right)
    bindings: Bindings = {}
    if not unify_terms(terms[0], terms[1], bindings):
        return None
    names = name_variables(terms)
    return {
        variable.name: write(instantiate(variable, bindings), names) for variable in bindings if variable.name != "_"
    }


def _as_tuple(given: Any) -> tuple[Any, ...]:
    """One thing may stand for a list of one."""
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


@functools.lru_cache(maxsize=64)
def _database(rules: Learned) -> Database:
    """Rules may share a loop, whose clauses must then be tried only once."""
    return Database(dict.fromkeys(clause for rule in rules for clause in rule.clauses))


def _predicates_named(wanted: str, predicates: set[tuple[str, int]]) -> list[tuple[str, int]]:
    if found := [(name, arity) for name, arity in predicates if wanted in (name, f"{name}/{arity}")]:
        return found
    known = ", ".join(sorted(f"{name}/{arity}" for name, arity in predicates)[:30])
    raise LearnkitError(f"operational names {wanted!r}, which the theory does not mention. Choose from: {known}.")
