"""The packed transformer computes what keras-hub's backbone does, from the right pieces."""

import io

import keras
import numpy as np
import pytest
import tensorflow as tf

from dstc5_slu import InputError
from dstc5_slu.tokenizer import Tokens

keras_hub = pytest.importorskip("keras_hub")

from dstc5_slu.networks.pretrained import Pretrained  # noqa: E402
from dstc5_slu.networks.subwords import SENTENCE_PIECES, Subwords  # noqa: E402
from dstc5_slu.networks.transformer import PackedTransformer  # noqa: E402


def rows_of(tokens):
    return tf.RaggedTensor.from_row_lengths(*tokens).to_list()


@pytest.mark.parametrize("kind", ["BertBackbone", "DistilBertBackbone"])
def test_packed_states_agree_with_the_backbone(kind):
    random = np.random.default_rng(0)
    backbone = getattr(keras_hub.models, kind)(
        vocabulary_size=20, num_layers=2, num_heads=2, hidden_dim=8, intermediate_dim=12
    )
    backbone.set_weights([random.normal(0, 0.5, weight.shape) for weight in backbone.weights])
    texts = [random.integers(1, 20, length) for length in (3, 1, 40, 7, 7, 30, 2, 70, 5)]
    padded = keras.utils.pad_sequences(texts, padding="post")
    inputs = {"token_ids": padded, "padding_mask": padded > 0}
    if kind == "BertBackbone":
        expected = backbone(inputs | {"segment_ids": 0 * padded})["sequence_output"]
    else:
        expected = backbone(inputs)
    tokens = Tokens(tf.constant(padded[padded > 0]), tf.constant(list(map(len, texts))))
    actual = PackedTransformer(backbone)(tokens)
    np.testing.assert_allclose(actual, expected[padded > 0], atol=2e-3)


def test_word_pieces_are_marked_and_cut_at_the_encoders_limit(tiny_encoder):
    subwords = Pretrained.fetch(str(tiny_encoder)).subwords()
    short, empty, long = rows_of(subwords(tf.constant(["YES\tab?", "", "okay " * 100])))
    pieces = (tiny_encoder / "vocab.txt").read_text().splitlines()
    assert [pieces[number] for number in short] == ["[CLS]", "yes", "a", "##b", "?", "[SEP]"]
    assert (empty, long) == ([2, 3], [2, *[pieces.index("okay")] * 62, 3])


def test_sentence_pieces_are_numbered_as_xlm_roberta_numbers_them():
    sentencepiece = pytest.importorskip("sentencepiece")
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["ab ab a"]), model_writer=model, model_type="char", minloglevel=2
    )
    # SentencePiece has <unk> <s> </s> a ▁ b; XLM-R has <s> <pad> </s> <unk> a ▁ b.
    subwords = Subwords(SENTENCE_PIECES, model.getvalue(), lower_case=False, limit=512)
    assert rows_of(subwords(tf.constant(["ba z", ""]))) == [[0, 5, 6, 4, 5, 3, 2], [0, 2]]


def test_another_architecture_is_refused_by_name(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(InputError, match=r"gpt2.*BERT or DistilBERT"):
        Pretrained.fetch(str(tmp_path))
