"""Horn-clause theories: reading them, proving goals, and turning a proof into a rule."""

from learnkit.spaces.horn.proof import LearnedRule, Proof
from learnkit.spaces.horn.theory import Theory, unify

__all__ = ["LearnedRule", "Proof", "Theory", "unify"]
