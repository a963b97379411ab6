import random

import tensorflow as tf

from dstc5_slu import batches
from dstc5_slu.batches import Batcher
from dstc5_slu.dialogues import speaker_key
from dstc5_slu.history import FIRST_SPEAKER, STRANGER, parse_requests, windows_of
from dstc5_slu.tokenizer import Lookup


def windows(turns, history, known=()):
    texts, found = windows_of(turns, history, Lookup(known, FIRST_SPEAKER, STRANGER))
    rows = zip(tf.gather(texts, found.texts).numpy(), found.present.numpy(), strict=True)
    return [[text.decode() for text in row[present]] for row, present in rows], found


def test_history_stops_at_a_dialogues_start_and_holds_nothing_later():
    log = [(1, "A", "a"), (1, "B", "b"), (1, "A", "c"), (1, "B", "d"), (2, "A", "e")]
    seen, _ = windows(Batcher(2).turns(log), 2)
    assert seen == [["a"], ["a", "b"], ["a", "b", "c"], ["b", "c", "d"], ["e"]]


def test_interleaved_dialogues_keep_their_own_history_across_batches(monkeypatch):
    monkeypatch.setattr(batches, "ROWS", 7)
    monkeypatch.setattr(batches, "CHARACTERS", 10)
    chance = random.Random(1)
    log = [(chance.choice("xxxyz"), "A", str(number)) for number in range(60)]
    expected = [[t for d, _, t in log[: at + 1] if d == row[0]][-4:] for at, row in enumerate(log)]
    assert [row for turns in Batcher(3).batches(log) for row in windows(turns, 3)[0]] == expected


def test_speakers_match_in_any_case_and_strangers_stay_distinct():
    spellings = [" Tour\u00a0 GUIDE", "Éva", "Bo", "éVA "]
    log = [(0, speaker, "hi") for speaker in spellings]
    _, found = windows(Batcher(3).turns(log), 3, [speaker_key(spellings[0])])
    guide, eva, bo, eva_again = found.speakers.numpy()[-1]
    assert (guide, eva) == (FIRST_SPEAKER, eva_again)
    assert eva != bo
    assert found.roles.numpy()[-1].tolist() == [FIRST_SPEAKER, STRANGER, STRANGER, STRANGER]


def test_a_request_gives_the_last_lines_of_its_history():
    history = ["", "A\tone\nB\ttwo\tparts\r\nno tab\n", "A\t"]
    turns = parse_requests(*map(tf.constant, (["x", "y", "z"], ["S"] * 3, history)), size=2)
    assert windows(turns, 2)[0] == [["x"], ["two\tparts", "no tab", "y"], ["", "z"]]
    assert turns.speakers.numpy().tolist() == [b"S", b"B", b"", b"S", b"A", b"S"]
