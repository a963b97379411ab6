"""Is one system's lead larger than the luck of which dialogues were scored?"""

from dataclasses import astuple, dataclass
from statistics import fmean

import numpy as np

from dstc5_slu.metrics import Counts

RESAMPLES = 2000
FEWEST_DIALOGUES = 5  # fewer have so few resamples that the interval says nothing


@dataclass(frozen=True)
class Gain:
    """A difference in F1, with its 95% interval."""

    f1: float
    low: float
    high: float
    dialogues: int

    @property
    def verdict(self) -> str:
        if self.dialogues < FEWEST_DIALOGUES:
            return "too few dialogues"
        return "held" if self.low > 0 else "reversed" if self.high < 0 else "not shown"


def paired_bootstrap(system: list[list[Counts]], baseline: list[list[Counts]]) -> Gain:
    """Returns the gain in mean F1 over seeds, given counts as `[seeds][dialogues]`.

    Whole dialogues are drawn, because neighbouring utterances are alike, and each draw scores
    both sides.
    """
    counts = np.array([[astuple(each) for each in seed] for seed in system + baseline])
    dialogues = counts.shape[1]

    def gain(times_drawn: np.ndarray) -> float:
        f1 = [Counts(*total).f1 for total in (times_drawn @ counts).tolist()]
        return fmean(f1[: len(system)]) - fmean(f1[len(system) :])

    random = np.random.default_rng(0)
    draws = (random.integers(dialogues, size=dialogues) for _ in range(RESAMPLES))
    gains = [gain(np.bincount(draw, minlength=dialogues)) for draw in draws]
    low, high = np.percentile(gains, [2.5, 97.5]).tolist()
    return Gain(gain(np.ones(dialogues, int)), low, high, dialogues)
