import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from dstc5_slu.tokenizer import EMPTY, MAX_TOKENS, Tokens, tokenize


def words(*texts):
    values, lengths = tokenize(tf.constant(texts))
    return [[word.decode() for word in row.numpy()] for row in tf.split(values, lengths)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't go, OK?", "don't go , ok ?"),
        ("It’s 'fine'", "it's ' fine '"),
        ("%uh it is $20.", "% uh it is $ 20 ."),
        ("请问MRT在哪里？", "请 问 mrt 在 哪 里 ？"),
        ("ПРИВЕТ, Мир", "привет , мир"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
        ("هل أنت هنا؟", "هل أنت هنا ؟"),
        ("a\tb\nc\u3000d\u00a0e", "a b c d e"),
        (b"ok\xff!", "ok \ufffd !"),
        ("", EMPTY),
        (" \t\n", EMPTY),
    ],
)
def test_tokens(text, expected):
    assert words(text) == [expected.split()]


def test_a_long_text_is_cut_and_leaves_its_neighbour_alone():
    assert words("go " * 500_000, "stop") == [["go"] * MAX_TOKENS, ["stop"]]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.text(max_size=20), min_size=1, max_size=4))
def test_a_text_has_the_same_tokens_alone_and_in_a_batch(texts):
    together = words(*texts)
    assert together == [words(text)[0] for text in texts]
    assert all(together)


def test_packed_tokens_can_be_reordered():
    taken = Tokens(tf.constant([1, 2, 3, 4]), tf.constant([1, 0, 3])).take(tf.constant([2, 1, 0]))
    assert taken.values.numpy().tolist() == [2, 3, 4, 1]
    assert taken.owners.numpy().tolist() == [0, 0, 0, 2]
