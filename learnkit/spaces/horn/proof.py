"""A proof, and the rule that it teaches."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs

from learnkit.spaces.horn.clauses import Clause, name_variables, write
from learnkit.spaces.horn.prover import ProofSearch
from learnkit.spaces.horn.regression import Explanation
from learnkit.spaces.horn.terms import Term, instantiate, variables

if TYPE_CHECKING:
    import networkx as nx

_DEEPEST_INDENT = 40


@attrs.frozen(repr=False)
class LearnedRule:
    """A rule that `Proof.generalize` made, which `str` writes in Prolog's syntax.

    It is one clause for a goal, and the clauses of any loops that it calls. Rules that differ only in the names of
    their variables are equal.
    """

    clauses: tuple[Clause, ...]

    @property
    def head(self) -> str:
        """The goal that the rule proves, as text."""
        return self.clauses[0].written()[0]

    @property
    def conditions(self) -> list[str]:
        """The goals of the rule's body, each as text."""
        return self.clauses[0].written()[1:]

    def __str__(self) -> str:
        return "\n".join(map(str, self.clauses))

    def __repr__(self) -> str:
        return f"LearnedRule({str(self)!r})"


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Proof:
    """The outcome of `Theory.prove`. It is true if the goal was proved, and `str` gives the indented tree."""

    _query: Term
    _search: ProofSearch
    _operational: list[bool]
    _loop_suffix: str

    def __bool__(self) -> bool:
        return bool(self._search.steps)

    @property
    def cost(self) -> int:
        """The work of the search: the goals called plus the clauses tried, dead ends included."""
        return self._search.cost

    @property
    def answer(self) -> dict[str, str] | None:
        """What the proof made of the query's variables, or None if there is no proof."""
        if not self:
            return None
        named = [variable for variable in variables(self._query, {}) if variable.name != "_"]
        values = {variable.name: instantiate(variable, self._search.bindings) for variable in named}
        names = name_variables(values.values())
        return {name: write(value, names) for name, value in values.items()}

    @cached_property
    def tree(self) -> "nx.DiGraph":
        """The proof as a graph, from node 0 to its subgoals. Each node has the fields that `to_dict` gives it."""
        import networkx as nx

        tree = nx.DiGraph()
        tree.add_nodes_from((node["id"], node) for node in self._nodes())
        tree.add_edges_from((parent, node) for node, parent in tree.nodes(data="parent") if parent is not None)
        return tree

    def generalize(self, *, repeat: bool = True) -> LearnedRule | None:
        """Find, by goal regression, the most general operational rule that this proof justifies.

        Args:
            repeat: let a rule that the proof applied again and again apply any number of times.

        Returns:
            The rule, or None if there is no proof or its goal is itself operational.
        """
        clauses = Explanation(self._search.steps, self._operational, self._loop_suffix).generalize(repeat)
        return LearnedRule(tuple(clauses)) if clauses else None

    def to_dict(self) -> dict[str, Any]:
        """Return the proof as JSON values: its `goal`, whether it was `proved`, its `cost` and its `nodes`.

        Each node comes after its parent, and has `id`, `parent`, `goal`, `clause`, `source` and `operational`.
        """
        return {"goal": self._goal(), "proved": bool(self), "cost": self.cost, "nodes": self._nodes()}

    def _goal(self) -> str:
        return write(self._query, name_variables([self._query]))

    def _nodes(self) -> list[dict[str, Any]]:
        steps = self._search.steps
        goals = [instantiate(step.goal, self._search.bindings) for step in steps]
        names = name_variables(goals)
        return [
            {
                "id": node,
                "parent": step.parent,
                "goal": write(goals[node], names),
                "clause": None if step.clause is None else str(step.clause),
                "source": step.source,
                "operational": self._operational[node],
            }
            for node, step in enumerate(steps)
        ]

    def __str__(self) -> str:
        if not self:
            undefined = ", ".join(f"{name}/{arity}" for name, arity in self._search.undefined)
            return f"No proof of {self._goal()}." + (f" No clause defines {undefined}." if undefined else "")
        depths: dict[int | None, int] = {None: -1}
        lines = []
        for node in self._nodes():
            depth = depths[node["id"]] = depths[node["parent"]] + 1
            lines.append("  " * min(depth, _DEEPEST_INDENT) + node["goal"])
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Proof of {self._goal()}: {'found' if self else 'none'}, cost {self.cost}>"
