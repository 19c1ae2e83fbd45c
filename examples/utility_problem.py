"""The utility problem: a rule that is learned from a proof is always right, but is not always worth trying.

Two proofs of who may read a document give two rules. The gate keeps one and refuses the other, on measured proof cost.
"""

import random
from functools import partial

import learnkit as lk
from learnkit.domains import proofs
from learnkit.spaces import Theory

theory = Theory("""
    may_read(User, Doc) :- owner(Doc, User).
    may_read(User, Doc) :- belongs(User, Team), granted(Team, Doc).
    may_read(User, Doc) :- folder(Doc, Folder), public(Folder).

    belongs(User, Team) :- leads(User, Team).
    belongs(User, Team) :- member(User, Team).
""")
REASONS = {"team": "granted(t0, doc).", "public": "public(wiki).", "refused": ""}


def request(teams, weights, index):
    """A query with its own facts: a user in some teams, and the reason, if there is one, why she may read."""
    rng = random.Random(index)
    memberships = [f"member(ann, t{team})." for team in range(rng.randint(*teams))]
    reason = rng.choices(list(REASONS.values()), weights)[0]
    return f"{' '.join(memberships)} folder(doc, wiki). {reason} ?- may_read(ann, doc)."


problem = proofs.problem(
    theory, {"staff": partial(request, (1, 3), [7, 3, 0]), "contractors": partial(request, (5, 12), [1, 5, 4])}
)

for reason in ("public", "team"):
    proof = theory.prove(f"member(ann, t0). folder(doc, wiki). {REASONS[reason]} ?- may_read(ann, doc).")
    print(f"== The proof\n{proof}\n\n== Its rule, at the gate")
    print(lk.confirm(problem, [(proof.generalize(),)], budget=1500), end="\n\n")

print("== The strategy finds rules by itself and weighs them together: placed second, a rule is tried less often")
print(lk.learn(problem, "explanation-based", budget=2500))
