"""What the cached networks say about one speaker."""

from dataclasses import dataclass
from typing import NamedTuple

from dstc5_slu.config import Config
from dstc5_slu.dialogues import Utterance, is_target
from dstc5_slu.metrics import Counts
from dstc5_slu.reproduction.bootstrap import Gain, paired_bootstrap
from dstc5_slu.reproduction.cache import Cache
from dstc5_slu.reproduction.plan import POOLED, Plan
from dstc5_slu.reproduction.schedule import chosen_history
from dstc5_slu.reproduction.systems import CLAIMS, HEADLINE, SYSTEMS, Claim

_EXAMPLES = 8
_MOST_CONTEXT = 3  # utterances shown before an example

type BySeed = dict[int, Counts]


class SweepPoint(NamedTuple):
    dev: Counts
    scored: Counts


class Example(NamedTuple):
    context: list[Utterance]
    utterance: Utterance
    cnn: list[str]


@dataclass(frozen=True)
class Contrast:
    """The utterances on which only one of the CNN and the CNN-LSTM is exactly right."""

    mended: int
    broken: int
    examples: list[Example]  # of the mended


@dataclass(frozen=True)
class Results:
    speaker: str | None
    history: int  # the CNN-LSTM's, chosen on dev
    settings: dict[str, Config]  # by system, of the first seed
    systems: dict[str, BySeed]
    sweep: dict[int, SweepPoint]
    claims: dict[Claim, Gain]
    vectors: dict[str, BySeed]
    contrast: Contrast | None

    @property
    def name(self) -> str:
        return self.speaker or POOLED


def gather(plan: Plan, cache: Cache, speaker: str | None) -> Results:
    history = chosen_history(plan, cache, speaker)
    networks = {
        name: plan.networks(speaker, SYSTEMS[name].model, history) for name in plan.systems[speaker]
    }

    def by_seed(name: str, configs: list[Config]) -> BySeed:
        return {config.seed: cache.outcome(config).total(name) for config in configs}

    def by_dialogue(name: str) -> list[list[Counts]]:
        return [cache.outcome(config).by_dialogue[name] for config in networks[name]]

    first = {name: configs[0] for name, configs in networks.items()}
    swept = ((config.history, cache.outcome(config)) for config in plan.sweep(speaker))
    return Results(
        speaker,
        history,
        settings=first,
        systems={name: by_seed(name, configs) for name, configs in networks.items()},
        sweep={length: SweepPoint(o.dev[HEADLINE], o.total(HEADLINE)) for length, o in swept},
        claims={
            claim: paired_bootstrap(by_dialogue(claim.system), by_dialogue(claim.baseline))
            for claim in CLAIMS
            if claim.system in networks and claim.baseline in networks
        },
        vectors={
            path: by_seed(HEADLINE, configs)
            for path, configs in plan.by_vectors(speaker, history).items()
        },
        contrast=_contrast(plan, cache, {config.model: config for config in first.values()}),
    )


def _contrast(plan: Plan, cache: Cache, by_model: dict[str, Config]) -> Contrast | None:
    """Compares the best-label systems, which differ in nothing but the history."""
    if not {"cnn", "cnn_lstm"} <= by_model.keys():
        return None
    speaker, shown = by_model["cnn"].speaker, min(by_model["cnn_lstm"].history, _MOST_CONTEXT)
    places = [
        (dialogue.utterances, place)
        for dialogue in plan.scored
        for place, utterance in enumerate(dialogue)
        if is_target(utterance, speaker)
    ]
    without = cache.predictions(by_model["cnn"])["cnn_best"]
    with_history = cache.predictions(by_model["cnn_lstm"])["cnn_lstm_best"]
    mended, broken = [], 0
    for (said, place), cnn, cnn_lstm in zip(places, without, with_history, strict=True):
        gold = set(said[place].labels or ())
        broken += set(cnn) == gold != set(cnn_lstm)
        if set(cnn) != gold == set(cnn_lstm):
            mended.append(Example(said[max(place - shown, 0) : place], said[place], cnn))
    # Evenly spaced, so that the examples are not picked for looking good.
    count = min(len(mended), _EXAMPLES)
    return Contrast(len(mended), broken, [mended[i * len(mended) // count] for i in range(count)])
