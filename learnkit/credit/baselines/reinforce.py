"""REINFORCE (Williams, 1992), with no baseline."""

import attrs
import numpy as np

from learnkit.credit.temporal.episode import Episode, require_episode
from learnkit.credit.temporal.returns import returns
from learnkit.credit.temporal.values import FRACTION


@attrs.frozen(kw_only=True)
class Reinforce:
    """Each decision gets all the reward that followed it. It learns nothing.

    That is no estimate of an effect, since nothing is subtracted, but it gives an unbiased policy gradient, against
    whose variance other methods are measured.
    """

    discount: float = attrs.field(default=1.0, validator=FRACTION)

    def update(self, episode: Episode) -> None:
        """Check the episode. There is nothing to learn."""
        require_episode(episode)

    def effects(self, episode: Episode) -> np.ndarray:
        """For each decision, the discounted return from there on."""
        require_episode(episode)
        return np.array(returns(episode.rewards, self.discount), dtype=float)
