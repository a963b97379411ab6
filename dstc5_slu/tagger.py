"""The Python API: a trained model that tags raw utterances."""

import collections
import itertools
import zipfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import tensorflow as tf

from dstc5_slu import files, metrics, networks, runs
from dstc5_slu.batches import Batcher
from dstc5_slu.corpora import check_speaker
from dstc5_slu.decisions import Choices, Decision
from dstc5_slu.dialogues import Dialogue, Entry, Prediction, Said, entries, is_target, utterances_of
from dstc5_slu.history import FIRST_SPEAKER, Turns, narrow
from dstc5_slu.preflight import check_installed
from dstc5_slu.runtime import CORES, share_cores
from dstc5_slu.vocabulary import Vocabulary

_TURNS = Turns(*[tf.TensorSpec([None], tf.string)] * 2, *[tf.TensorSpec([None], tf.int32)] * 2)
# An LSTM's steps are too small to share out, so whole batches run side by side.
_WORKERS = min(CORES + 1, 5)


class Tagger:
    """Tags utterances with speech acts. It keeps no state, so threads may share it."""

    def __init__(self, run: runs.Run, network: networks.Network, decision: Decision) -> None:
        self.run, self.network, self.decision = run, network, decision
        self._names = np.array(run.labels, object)
        self._choose = tf.function(self.choose, input_signature=[_TURNS], autograph=False)
        self._score = tf.function(self._score_turns, input_signature=[_TURNS], autograph=False)

    @property
    def labels(self) -> list[str]:
        return list(self.run.labels)

    @property
    def history(self) -> int:
        """How many earlier utterances the model reads."""
        return self.run.config.history

    @property
    def speaker(self) -> str | None:
        """The one speaker whom the model tags, or None for everyone."""
        return self.run.config.speaker

    @classmethod
    def load(cls, run_dir: str | Path) -> "Tagger":
        run, folder = runs.read_run(run_dir), Path(run_dir).expanduser()
        check_installed(run.config)
        share_cores(run.config)
        try:
            vocabulary = Vocabulary.load(folder / runs.VOCABULARY)
            network = networks.build(networks.Blueprint(run.config, run.labels, vocabulary, folder))
            with np.load(folder / runs.WEIGHTS, allow_pickle=False) as weights:
                network.set_weights(weights)
                slopes = weights["threshold/slopes"].reshape(len(run.labels))
                decision = Decision(run.rule, slopes, weights["threshold/intercept"])
        except (
            ValueError,
            KeyError,
            TypeError,
            EOFError,
            zipfile.BadZipFile,
            tf.errors.OpError,
        ) as error:
            raise runs.damaged(folder, error) from None
        network.freeze()
        return cls(run, network, decision)

    def save(self, run_dir: str | Path, overwrite: bool = False) -> None:
        """Writes a run directory, whole or not at all."""
        runs.check_destination(run_dir, overwrite)
        weights = {name: each.numpy() for name, each in self.network.variables().items()}
        weights["threshold/slopes"] = self.decision.slopes
        weights["threshold/intercept"] = self.decision.intercept
        with files.atomic_directory(run_dir, replace=overwrite) as folder:
            runs.write_run(self.run, folder)
            self.network.vocabulary.save(folder / runs.VOCABULARY)
            self.network.save_files(folder)
            np.savez(folder / runs.WEIGHTS, **weights)

    def tag(self, dialogue: Iterable[Said]) -> list[Prediction]:
        """Returns a prediction for each (speaker, text) of one dialogue."""
        return list(self.tag_log(entries(0, dialogue)))

    def tag_many(self, dialogues: Iterable[Iterable[Said]]) -> Iterator[list[Prediction]]:
        """Yields each dialogue's predictions, reading only a little ahead."""
        batcher = Batcher(self.history)
        to_tag, to_count = itertools.tee(itertools.starmap(entries, enumerate(dialogues)))
        predictions = self._stream(batcher, itertools.chain.from_iterable(to_tag))
        for number, rows in enumerate(to_count):
            yield list(itertools.islice(predictions, len(rows)))
            batcher.forget(number)

    def tag_log(self, log: Iterable[Entry]) -> Iterator[Prediction]:
        """Yields a prediction for each (dialogue, speaker, text). Dialogues may interleave."""
        return self._stream(Batcher(self.history), log)

    def conversation(self) -> "Conversation":
        """Starts a live dialogue, to be fed one utterance at a time."""
        return Conversation(self)

    def evaluate(self, dialogues: list[Dialogue]) -> metrics.Scores:
        """Returns the official scores over the labelled utterances of the tagged speaker."""
        check_speaker(dialogues, self.speaker)
        predictions = itertools.chain.from_iterable(self.tag_many(dialogues))
        pairs = zip(utterances_of(dialogues), predictions, strict=True)
        scored = [(u, p.labels) for u, p in pairs if is_target(u, self.speaker)]
        return metrics.score([u for u, _ in scored], [p for _, p in scored], self.run.labels)

    def label_scores(self, dialogues: Iterable[Iterable[Said]]) -> np.ndarray:
        """Returns every label's score, `[utterances, labels]`: zeros for an untagged speaker."""
        log = itertools.chain.from_iterable(itertools.starmap(entries, enumerate(dialogues)))
        batches = _side_by_side(self._score, Batcher(self.history).batches(log))
        return np.concatenate([np.zeros((0, len(self._names)), "f"), *(s for s, _ in batches)])

    def choose(self, turns: Turns) -> tuple[Choices, tf.Tensor]:
        """Returns the labels, and whether each speaker is tagged: every interface's graph."""
        scores, tagged = self._score_turns(turns)
        choices = self.decision(scores)
        if self.speaker is not None:
            choices = choices._replace(
                chosen=choices.chosen & tagged[:, None],
                threshold=tf.where(tagged, choices.threshold, 0.0),
            )
        return choices, tagged

    def predict(self, turns: Turns) -> list[Prediction]:
        """Returns the predictions for one batch."""
        return self._predictions(self._choose(turns))

    def _score_turns(self, turns: Turns) -> tuple[tf.Tensor, tf.Tensor]:
        texts, windows = self.network.windows(turns)
        tokens = self.network.read(texts)
        if self.speaker is None:
            return self.network.scores(tokens, windows), tf.ones_like(turns.targets, tf.bool)
        tagged = tf.equal(windows.speakers[:, -1], FIRST_SPEAKER)
        rows = tf.where(tagged)
        scores = self.network.scores(*narrow(tokens, windows.take(rows[:, 0])))
        return tf.scatter_nd(rows, scores, [tf.size(tagged, tf.int64), len(self._names)]), tagged

    def _stream(self, batcher: Batcher, log: Iterable[Entry]) -> Iterator[Prediction]:
        answers = _side_by_side(self._choose, batcher.batches(log))
        return itertools.chain.from_iterable(map(self._predictions, answers))

    def _predictions(self, answer: tuple[Choices, tf.Tensor]) -> list[Prediction]:
        labels, scores, chosen, thresholds, tagged = (
            each.numpy() for each in (*answer[0], answer[1])
        )
        ends = np.cumsum(chosen.sum(1)).tolist()
        spans = list(map(slice, [0, *ends], ends))
        names = map(self._names[labels[chosen]].tolist().__getitem__, spans)
        values = map(scores[chosen].tolist().__getitem__, spans)
        return list(map(Prediction, names, values, thresholds.tolist(), tagged.tolist()))


class Conversation:
    """One live dialogue. It gives the answers that `Tagger.tag` gives for the whole."""

    def __init__(self, tagger: Tagger) -> None:
        self._tagger, self._batcher = tagger, Batcher(tagger.history)

    def tag(self, speaker: str, text: str) -> Prediction:
        return self._tagger.predict(self._batcher.turns(entries(0, [(speaker, text)])))[0]


def _side_by_side[T](run: Callable[[Turns], T], batches: Iterator[Turns]) -> Iterator[T]:
    """Maps in order, a few batches ahead. A lone batch is not worth a thread."""
    first = list(itertools.islice(batches, 2))
    if len(first) < 2:
        yield from map(run, first)
        return
    pending: collections.deque[Future[T]] = collections.deque()
    with ThreadPoolExecutor(_WORKERS) as pool:
        for batch in itertools.chain(first, batches):
            pending.append(pool.submit(run, batch))
            if len(pending) > _WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
