"""What a study covers, and the settings of each network in it."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from dstc5_slu import checks
from dstc5_slu.config import Config
from dstc5_slu.corpora import Corpus, check_speaker
from dstc5_slu.dialogues import Dialogue, speaker_key
from dstc5_slu.errors import InputError
from dstc5_slu.labels import are_pairs
from dstc5_slu.preflight import labels_to_learn
from dstc5_slu.reproduction import published
from dstc5_slu.reproduction.systems import SYSTEMS

POOLED = "all"  # the name of the one model that tags every speaker
SEEDS = 3
HISTORIES = range(1, 11)
_MOST_SEEDS = 100


@dataclass(frozen=True)
class Plan:
    corpus: Corpus
    base: Config  # the hyper-parameters, and the first seed
    systems: dict[str | None, list[str]]  # by speaker; None is everyone
    seeds: range
    histories: list[int]
    vectors: list[str]  # the first serves the tables; the others are compared with it

    @property
    def split(self) -> str:
        """The name of the split that the tables score."""
        return "test" if self.corpus.test else "dev"

    @property
    def scored(self) -> list[Dialogue]:
        return self.corpus.splits[self.split]

    def networks(
        self, speaker: str | None, model: str, history: int, vectors: str | None = None
    ) -> list[Config]:
        """Returns the settings for each seed. Only the CNN-LSTM takes the swept `history`."""
        neural = model != "svm"
        config = dataclasses.replace(
            self.base,
            speaker=speaker,
            model=model,
            history=history if model == "cnn_lstm" else self.base.history,
            vectors=(vectors or next(iter(self.vectors), None)) if neural else None,
        )
        seeds = self.seeds if neural else self.seeds[:1]
        return [dataclasses.replace(config, seed=seed).resolved() for seed in seeds]

    def sweep(self, speaker: str | None) -> list[Config]:
        """Returns the first seed's CNN-LSTM for each history length, if a system needs one."""
        if "cnn_lstm" not in self._models(speaker):
            return []
        return [self.networks(speaker, "cnn_lstm", history)[0] for history in self.histories]

    def by_vectors(self, speaker: str | None, history: int) -> dict[str, list[Config]]:
        """Returns the CNN-LSTMs of each vector file, where there are several to compare."""
        if len(self.vectors) < 2 or not self.sweep(speaker):
            return {}
        return {path: self.networks(speaker, "cnn_lstm", history, path) for path in self.vectors}

    def everything(self, speaker: str | None, history: int) -> list[Config]:
        """Returns each network once. The sweep leads, since it settles `history` for the rest."""
        groups = [
            self.sweep(speaker),
            *(self.networks(speaker, model, history) for model in self._models(speaker)),
            *self.by_vectors(speaker, history).values(),
        ]
        return list(dict.fromkeys(config for group in groups for config in group))

    def _models(self, speaker: str | None) -> list[str]:
        return [SYSTEMS[name].model for name in self.systems[speaker]]


def make_plan(
    corpus: Corpus,
    base: Config,
    speakers: Sequence[str] = (),
    systems: Sequence[str] = (),
    seeds: int = SEEDS,
    histories: Sequence[int] = HISTORIES,
    vectors: Sequence[str] = (),
) -> Plan:
    """Returns the plan, or raises now what would otherwise stop a later network."""
    if not 1 <= seeds <= _MOST_SEEDS:
        raise InputError(f"--seeds={seeds} is not allowed. Give a count from 1 to {_MOST_SEEDS}.")
    if unknown := [name for name in systems if name not in SYSTEMS]:
        raise InputError(
            f'--systems: "{unknown[0]}" is unknown. Choose from: {", ".join(SYSTEMS)}.'
        )
    plan = Plan(
        corpus,
        base,
        {speaker: _systems(corpus, speaker, systems) for speaker in _speakers(corpus, speakers)},
        range(base.seed, base.seed + seeds),
        sorted(set(histories)),
        list(dict.fromkeys(vectors)),
    )
    for path in plan.vectors:
        labels_to_learn(corpus, Config(vectors=path))
    for speaker in plan.systems:
        check_speaker(plan.scored, speaker)
        for config in {c.model: c for c in plan.everything(speaker, plan.histories[0])}.values():
            labels_to_learn(corpus, config)
    return plan


def _speakers(corpus: Corpus, asked: Sequence[str]) -> list[str | None]:
    known = checks.speakers(corpus)
    usual = published.SPEAKERS if set(published.SPEAKERS) <= set(known) else ()
    names = list(map(speaker_key, asked or usual))
    if "" in names:
        raise InputError("--speakers holds an empty name. Write them as --speakers=tourist,guide.")
    return [None if name == POOLED and name not in known else name for name in names] or [None]


def _systems(corpus: Corpus, speaker: str | None, asked: Sequence[str]) -> list[str]:
    if asked:
        return [name for name in SYSTEMS if name in asked]
    paired = are_pairs(labels_to_learn(corpus, Config(speaker=speaker)))
    return [name for name in SYSTEMS if paired or name != "multitask"]
