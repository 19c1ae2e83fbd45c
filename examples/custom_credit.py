"""A temporal method of your own, scored against the true credit.

Run this file, or: learnkit credit --methods last-decision examples/custom_credit.py --sweep horizon=2,4,8
"""

from collections import Counter

from learnkit import credit


class Horizon:
    """An action's effect is what the next few steps paid after it, less what they usually pay in that state."""

    def __init__(self, horizon=4):
        self.horizon, self.paid, self.seen = horizon, Counter(), Counter()

    def update(self, episode):
        for t, (state, action) in enumerate(zip(episode.states, episode.actions, strict=True)):
            for key in ((state,), (state, action)):
                self.paid[key] += sum(episode.rewards[t : t + self.horizon])
                self.seen[key] += 1

    def effects(self, episode):
        return [self.mean(s, a) - self.mean(s) for s, a in zip(episode.states, episode.actions, strict=True)]

    def mean(self, *key):
        return self.paid[key] / max(self.seen[key], 1)


if __name__ == "__main__":
    print(credit.run_experiment(["scope", "lock"], ["last-decision", Horizon], episodes=100))
