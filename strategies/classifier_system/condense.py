"""From a pool of hundreds of voting rules to a short ordered list that decides as the pool does."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .pool import Pool

_DISAGREEMENT_COST = 8  # of a message that a rule decides against the pool, where one that it decides alike gains 1
_VOTERS_PER_RULE = 8  # only the fittest rules vote: so many for each that a list may hold


def condense(pool: Pool, messages: Mapping[int, int]) -> Any:
    """Cover these messages, weighted by their counts, greedily with the fittest of the pool's own rules."""
    members = [member for niches in pool.by_action for member in niches.values() if member.firings]
    members = sorted(members, key=lambda member: -member.fitness)[: _VOTERS_PER_RULE * pool.space.max_rules]
    if not members:
        return pool.space.policy([])
    rules = [member.rule for member in members]
    matches = _matches(list(messages), rules, pool.space.width)
    actions = np.array([rule.action for rule in rules])
    fitness = np.array([member.fitness for member in members], dtype=np.float32)
    weights = np.eye(len(pool.by_action), dtype=np.float32)[actions] * fitness[:, None]
    wanted = _vote(matches, weights, [pool.method.value(rule) for rule in rules])
    gains = matches * np.where(wanted[:, None] == actions, np.float32(1), np.float32(-_DISAGREEMENT_COST))
    counts = np.array(list(messages.values()), dtype=np.float32)
    # A rule may fit these messages by luck. The likelier the next message is to be new, the more fitness counts.
    trust = fitness ** min((counts == 1).sum() / counts.sum(), 0.5)
    # Rules that all overrule the default action need no order and read best, but a mixed list can be shorter.
    trusts = trust * (actions > 0), trust
    covers = [_cover(gains, counts, trusted, pool.space.max_rules) for trusted in trusts]
    lists = [_needed(cover, matches, actions) for cover in covers]
    best = min(lists, key=lambda order: (counts @ (_decisions(order, matches, actions) != wanted), len(order)))
    return pool.space.policy(rules[index] for index in best)


def _vote(matches: np.ndarray, weights: np.ndarray, values: Sequence[float]) -> np.ndarray:
    """For each message, the action whose rules have the highest mean value, each weighing so much for each action."""
    support = matches @ weights
    votes = matches @ (weights * np.array(values, dtype=np.float32)[:, None])
    return np.divide(votes, support, out=np.full(votes.shape, -np.inf), where=support > 0).argmax(axis=1)


def _matches(messages: Sequence[int], rules: Sequence[Any], width: int) -> np.ndarray:
    """1 where a message (row) matches a rule: with bits as ±1, their product is then as large as the rule's mask."""
    masks = _bits([rule.mask for rule in rules], width)
    signs = masks * (2 * _bits([rule.bits for rule in rules], width) - 1)
    return ((2 * _bits(messages, width) - 1) @ signs.T == masks.sum(axis=1)).astype(np.float32)


def _bits(numbers: Sequence[int], width: int) -> np.ndarray:
    packed = np.frombuffer(b"".join(number.to_bytes(width // 8 + 1, "little") for number in numbers), dtype=np.uint8)
    return np.unpackbits(packed.reshape(len(numbers), -1), axis=1).astype(np.float32)


def _cover(gains: np.ndarray, counts: np.ndarray, trust: np.ndarray, limit: int) -> list[int]:
    """Again and again, the rule that gains most on the messages that no rule before it matches."""
    chosen: list[int] = []
    totals, waiting = counts @ gains, np.ones(len(counts), dtype=bool)
    while len(chosen) < limit and (merits := totals * trust).max() > 0:
        chosen.append(int(merits.argmax()))
        covered = waiting & (gains[:, chosen[-1]] != 0)
        totals -= counts[covered] @ gains[covered]
        waiting &= ~covered
    return chosen


def _needed(chosen: list[int], matches: np.ndarray, actions: np.ndarray) -> list[int]:
    """The list without the rules whose work a later rule, or the default action, would do as well."""
    fires = matches[:, chosen].T > 0
    reached = np.cumsum(fires, axis=0) == 1
    kept: list[int] = []
    later = np.zeros(len(matches), dtype=int)
    for place, index in reversed(list(enumerate(chosen))):
        if (later[fires[place] & reached[place]] != actions[index]).any():
            kept.insert(0, index)
            later[fires[place]] = actions[index]
    return kept


def _decisions(order: list[int], matches: np.ndarray, actions: np.ndarray) -> np.ndarray:
    decided = np.zeros(len(matches), dtype=int)
    for index in reversed(order):
        decided[matches[:, index] > 0] = actions[index]
    return decided
