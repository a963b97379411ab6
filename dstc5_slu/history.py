"""The history window: which earlier utterances, and whose, a model sees with each one."""

from typing import NamedTuple

import tensorflow as tf

from dstc5_slu.tokenizer import MAX_BYTES, Lookup, Tokens

NOBODY, STRANGER, FIRST_SPEAKER = 0, 1, 2


class Turns(NamedTuple):
    """Utterances in spoken order, and which of them to tag."""

    speakers: tf.Tensor  # [utterances] string
    texts: tf.Tensor  # [utterances] string
    targets: tf.Tensor  # [batch] the utterances to tag
    starts: tf.Tensor  # [batch] where each one's dialogue starts


class Windows(NamedTuple):
    """A row for each utterance to tag: its history, oldest first, and then itself.

    Before a dialogue's start the speaker is NOBODY, and the text is to be ignored.
    """

    texts: tf.Tensor  # [batch, history + 1] numbers of distinct texts
    speakers: tf.Tensor  # [batch, history + 1] equal where the speaker is the same

    def take(self, rows: tf.Tensor) -> "Windows":
        return Windows(tf.gather(self.texts, rows), tf.gather(self.speakers, rows))

    @property
    def present(self) -> tf.Tensor:
        return tf.not_equal(self.speakers, NOBODY)

    @property
    def roles(self) -> tf.Tensor:
        """The speakers, with all whom training did not know as STRANGER."""
        return tf.where(self.speakers < 0, STRANGER, self.speakers)


def windows_of(turns: Turns, history: int, known: Lookup) -> tuple[tf.Tensor, Windows]:
    """Returns the distinct texts, so that each is read once, and the windows that point at them."""
    places = turns.targets[:, None] + tf.range(-history, 1)
    present = places >= turns.starts[:, None]
    places = tf.maximum(places, turns.starts[:, None])
    texts, text_numbers = tf.unique(turns.texts)
    speakers = tf.gather(_number_speakers(turns.speakers, known), places)
    return texts, Windows(tf.gather(text_numbers, places), tf.where(present, speakers, NOBODY))


def narrow(tokens: Tokens, windows: Windows) -> tuple[Tokens, Windows]:
    """Returns the same windows over only the texts that they point at."""
    used, numbers = tf.unique(tf.reshape(windows.texts, [-1]))
    return tokens.take(used), windows._replace(texts=tf.reshape(numbers, tf.shape(windows.texts)))


def parse_requests(text: tf.Tensor, speaker: tf.Tensor, history: tf.Tensor, size: int) -> Turns:
    """Returns the turns of a server's rows, whose history is lines of `speaker<TAB>text`."""
    places, lines, _ = tf.raw_ops.StringSplit(input=history, delimiter="\r\n")
    owners, positions = tf.unstack(tf.cast(places, tf.int32), 2, axis=1)
    rows = tf.size(text)
    counts = tf.math.unsorted_segment_sum(tf.ones_like(owners), owners, rows)
    ages = tf.gather(counts, owners) - positions
    recent = tf.where(ages <= size)[:, 0]
    lines, owners, ages = (tf.gather(each, recent) for each in (lines, owners, ages))
    # A line with no tab is a text with no speaker.
    lines = tf.where(tf.strings.regex_full_match(lines, r"\C*\t\C*"), lines, "\t" + lines)
    fields = tf.reshape(tf.raw_ops.StringSplitV2(input=lines, sep="\t", maxsplit=1)[1], [-1, 2])

    counts = tf.minimum(counts, size)
    targets = tf.cumsum(counts + 1) - 1
    order = [tf.gather(targets, owners) - ages, targets]
    speakers, texts = tf.unstack(
        tf.dynamic_stitch(order, [fields, tf.stack([speaker, text], 1)]), 2, 1
    )
    return Turns(speakers, texts, targets, targets - counts)


def _number_speakers(speakers: tf.Tensor, known: Lookup) -> tf.Tensor:
    """Known speakers get their own numbers, and each stranger a negative one."""
    spellings, spelling_numbers = tf.unique(speakers)
    # The graph's form of `speaker_key`.
    keys = tf.strings.unicode_transcode(
        tf.strings.substr(spellings, 0, MAX_BYTES), "UTF-8", "UTF-8"
    )
    keys = tf.strings.regex_replace(keys, r"[\s\v\x1c-\x1f\x85\pZ]+", " ")
    keys = tf.strings.lower(tf.strings.strip(keys), "utf-8")
    numbers = known(keys)
    numbers = tf.where(numbers == STRANGER, -1 - tf.unique(keys).idx, numbers)
    return tf.gather(numbers, spelling_numbers)
