"""Structural credit: which parts of a hypothesis earned its gain."""

from learnkit.credit.parts.explained import Explained, explanation
from learnkit.credit.parts.games import ablation_path, leave_one_out, shapley
from learnkit.credit.parts.proofs import through_proof
from learnkit.credit.parts.records import PartCredit, StructuralCredit
from learnkit.credit.parts.winner import structural

__all__ = [
    "Explained",
    "PartCredit",
    "StructuralCredit",
    "ablation_path",
    "explanation",
    "leave_one_out",
    "shapley",
    "structural",
    "through_proof",
]
