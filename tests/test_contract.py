"""Every model gives the same answers through every interface, from `fit` to the C++ loader."""

import base64
import dataclasses
import itertools
import json
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from dstc5_slu import Config, Prediction, Tagger, fit, read_corpus
from dstc5_slu.client import MAX_ROWS, request_rows
from dstc5_slu.config import MODEL_DEFAULTS
from dstc5_slu.corpora import SAMPLE
from dstc5_slu.serving import INPUTS, export_saved_model

TINY = {"max_epochs": 1, "embedding_size": 8, "filters": 8, "units": 8, "learning_rate": 0.02}
ROUNDING = 1e-4

# Before adding an op, see that it has a CPU kernel in the release that docs/serving.md pins.
CORE_OPS = """
    Abs Add AddN AddV2 All Any ArgMax Assert AssignVariableOp BatchMatMulV2 BiasAdd Bincount
    BlockLSTMV2 BroadcastTo Cast ConcatV2 Const Cumsum DenseBincount DisableCopyOnRead DivNoNan
    DynamicStitch Einsum Equal Erf Erfc Exp ExpandDims Fill FloorDiv FloorMod GatherNd GatherV2
    Greater GreaterEqual HashTableV2 Identity IdentityN If InvertPermutation LeakyRelu Less
    LessEqual Log Log1p LogSoftmax LogicalAnd LogicalNot LogicalOr LookupTableFindV2
    LookupTableImportV2 LowerBound MatMul Max Maximum Mean MergeV2Checkpoints Min Minimum Mul Neg
    NoOp NotEqual OneHot OnesLike Pack Pad PadV2 PartitionedCall Placeholder Pow Prod RaggedGather
    RaggedRange RaggedTensorToTensor Range ReadVariableOp RealDiv Relu Reshape ResourceGather
    RestoreV2 ReverseV2 Rsqrt SaveV2 ScatterNd SegmentMax SegmentMean SegmentMin SegmentSum Select
    SelectV2 Shape ShardedFilename Sigmoid Size Slice Softmax Softplus SparseSegmentSum Split SplitV
    Sqrt Square SquaredDifference Squeeze StatefulPartitionedCall StatelessIf StatelessWhile
    StaticRegexFullMatch StaticRegexReplace StopGradient StridedSlice StringJoin StringLength
    StringLower StringSplit StringSplitV2 StringStrip StringToHashBucketFast Sub Substr Sum Tanh
    TensorListFromTensor TensorListGetItem TensorListReserve TensorListSetItem TensorListSplit
    TensorListStack TensorScatterUpdate Tile TopKV2 Transpose UnicodeTranscode Unique
    UniqueWithCounts Unpack UnsortedSegmentMax UnsortedSegmentSum UpperBound VarHandleOp
    VarIsInitializedOp Where While ZerosLike
"""
TEXT_OPS = """
    FastBertNormalize FastWordpieceTokenizeWithOffsets SentencepieceOp SentencepieceTokenizeOp
"""

MEGABYTE = "how much is it ? " * 62_000
ODD_DIALOGUE = [
    ("tourist", ""),
    ("", " "),
    (" TOURIST\u3000", "请问\u3000地铁站在哪里？😀"),
    ("a\tstranger\n", "yes\tit\r\nis\n"),
    ("another stranger", "\0\u2028\ufeff"),
    ("tourist", MEGABYTE),
    ("guide", "a" * 2**20),
    ("tourist", "Thank you."),
]
# (text, speaker, history) that no client of ours would send.
ODD_ROWS = [
    ("", "", ""),
    ("yes", "tourist", "\t"),
    ("yes", "tourist", "\n\r\n\n"),
    ("yes", "tourist", "guide\ta\tb\t\n"),
    (b"\xff\xfe ok \xe4\xbd", "tourist", b"\xc0\t\xed\xa0\x80\n\xff"),
    ("ok", b"\xff\x80", ""),
    ("ok", MEGABYTE, MEGABYTE),
    ("ok", "tourist", "guide\tok\n" * 100_000),
]


class Trained(NamedTuple):
    tagger: Tagger  # loaded from a run directory that was moved
    version: Path
    dialogues: list[list[tuple[str, str]]]
    expected: list[list[Prediction]]  # what the model said before it was saved


@pytest.fixture(
    scope="module",
    params=itertools.product(MODEL_DEFAULTS, [None, "tourist"]),
    ids=lambda case: f"{case[0]}-{case[1] or 'everyone'}",
)
def trained(request, tmp_path_factory):
    model, speaker = request.param
    settings = dict(TINY)
    if model == "encoder":
        pytest.importorskip("keras_hub")
        settings["encoder"] = str(request.getfixturevalue("tiny_encoder"))
    corpus = read_corpus(SAMPLE)
    corpus = dataclasses.replace(corpus, train=corpus.train[:8], dev=corpus.dev[:2])
    fitted = fit(corpus, Config(speaker, model, **settings))
    dialogues = [*map(pairs, corpus.test[:2]), [], [("tourist", "Hello?")], ODD_DIALOGUE]

    folder = tmp_path_factory.mktemp(model)
    fitted.save(folder / "run")
    tagger = Tagger.load((folder / "run").rename(folder / "moved"))
    version = export_saved_model(tagger, folder / "export").rename(folder / "1")
    shutil.rmtree(folder / "moved")  # the export must stand alone
    return Trained(tagger, version, dialogues, list(map(fitted.tag, dialogues)))


@pytest.fixture(scope="module")
def served(trained):
    """The C++ loader's replies, by name. One process answers all, since loading is the cost."""
    size = trained.tagger.history
    rows = rows_of(trained.dialogues, size)
    mixed = shuffled(rows + ODD_ROWS)
    lines = [f"{speaker}\t{text}" for speaker, text in trained.dialogues[0] * 4]
    histories = ["\n".join(lines), "\n".join(lines[len(lines) - size :]), "hello", "\thello"]
    requests = {
        "alone": [request_of([row]) for row in rows + ODD_ROWS],
        "mixed": [request_of(mixed[at : at + 23]) for at in range(0, len(mixed), 23)],
        "histories": [request_of([("Yes.", "tourist", history) for history in histories])],
        "empty": [request_of([])],
        "guides": [request_of([row for row in rows[:20] if row[1] == "guide"])],
        "ranks": [
            {"inputs": dict.fromkeys(INPUTS, x)} for x in (["tourist"], [["tourist"]], "tourist")
        ],
        "uneven": [
            {"inputs": dict.fromkeys(INPUTS, ("a", "b")) | {name: ["a"] * count}}
            for name, count in itertools.product(INPUTS, [0, 1, 3])
        ],
        "info": [{"signature_name": "info", "inputs": {"key": ["", ""]}}],
    }
    if warmup := warmup_requests(trained.version):
        requests["warmup"] = warmup
    replies = iter(serve(trained.version, [*itertools.chain(*requests.values())], trained.tagger))
    return {name: [next(replies) for _ in group] for name, group in requests.items()}


def pairs(dialogue):
    return [(utterance.speaker, utterance.text) for utterance in dialogue]


def rows_of(dialogues, history):
    rows = itertools.chain(*(request_rows(dialogue, history) for dialogue in dialogues))
    return [tuple(row[name] for name in INPUTS) for row in rows]


def shuffled(items):
    """The same order for any list of one length."""
    return random.Random(0).sample(items, len(items))


def request_of(rows):
    return {"inputs": {name: [row[at] for row in rows] for at, name in enumerate(INPUTS)}}


def warmup_requests(version):
    try:
        from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog
    except ImportError:
        return []
    path = version / "assets.extra" / "tf_serving_warmup_requests"
    logs = map(PredictionLog.FromString, tf.data.TFRecordDataset(str(path)).as_numpy_iterator())
    return [
        {
            "signature_name": request.model_spec.signature_name,
            "inputs": {name: tf.make_ndarray(x).tolist() for name, x in request.inputs.items()},
        }
        for request in (log.predict_log.request for log in logs)
    ]


def serve(version, requests, tagger):
    command = [sys.executable, Path(__file__).with_name("cpp_loader.py"), version]
    command += ["--text_ops"] * (tagger.run.config.model == "encoder")
    body = json.dumps(requests, default=lambda raw: {"b64": base64.b64encode(raw).decode()})
    result = subprocess.run(command, input=body, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stderr[-2000:]
    return json.loads(result.stdout)


def predictions_of(replies):
    predictions = []
    for reply in replies:
        assert "outputs" in reply, reply
        columns = (reply["outputs"][name] for name in ("labels", "scores", "threshold"))
        for labels, scores, threshold in zip(*columns, strict=True):
            count = sum(map(bool, labels))
            assert not any(labels[count:] + scores[count:])
            predictions.append(Prediction(labels[:count], scores[:count], threshold))
    return predictions


def assert_same(actual, expected):
    """Labels may differ only where rounding decides: at the threshold, or between equal scores."""
    for one, other in zip(actual, expected, strict=True):
        assert one.threshold == pytest.approx(other.threshold, abs=ROUNDING)
        assert one.scores == sorted(one.scores, reverse=True)
        shorter, longer = sorted([one, other], key=lambda each: len(each.labels))
        padded = shorter.scores + [shorter.threshold] * (len(longer.scores) - len(shorter.scores))
        assert longer.scores == pytest.approx(padded, abs=ROUNDING)
        scores = dict(zip(longer.labels, longer.scores, strict=True))
        for label, score in zip(shorter.labels, shorter.scores, strict=True):
            assert scores.get(label, longer.scores[-1]) == pytest.approx(score, abs=ROUNDING)
    # Rounding is rare. Without this, two lone labels of one score would always pass.
    differences = sum(a.labels != b.labels for a, b in zip(actual, expected, strict=True))
    assert differences <= len(actual) // 1000 + (len(actual) > 20)


def flat(dialogues):
    return list(itertools.chain.from_iterable(dialogues))


def test_a_moved_run_tags_as_it_did_before_saving(trained):
    predictions = flat(map(trained.tagger.tag, trained.dialogues))
    assert_same(predictions, flat(trained.expected))
    assert len({tuple(each.scores) for each in predictions}) > 5  # or agreement would prove little


def test_only_the_models_speaker_gets_labels(trained):
    for (speaker, _), each in zip(flat(trained.dialogues), flat(trained.expected), strict=True):
        assert each.tagged == (trained.tagger.speaker in (None, speaker.strip().lower()))
        assert each.tagged or not each.labels


def test_tag_many_agrees_with_tag(trained):
    streamed = list(trained.tagger.tag_many(iter(trained.dialogues)))
    assert list(map(len, streamed)) == list(map(len, trained.dialogues))
    assert_same(flat(streamed), flat(trained.expected))


def test_live_conversations_on_threads_agree_with_tag(trained):
    def converse(dialogue):
        return list(itertools.starmap(trained.tagger.conversation().tag, dialogue))

    with ThreadPoolExecutor(4) as pool:
        assert_same(flat(pool.map(converse, trained.dialogues)), flat(trained.expected))


def test_the_cpp_loader_agrees_with_tag(trained, served):
    assert_same(predictions_of(served["alone"][: -len(ODD_ROWS)]), flat(trained.expected))


def test_no_row_changes_a_neighbours_answer(served):
    assert_same(predictions_of(served["mixed"]), shuffled(predictions_of(served["alone"])))


def test_outputs_have_one_width_and_finite_values(served):
    outputs = [reply["outputs"] for reply in served["alone"] + served["mixed"]]
    assert len({len(row) for each in outputs for row in each["labels"] + each["scores"]}) == 1
    json.dumps(outputs, allow_nan=False)


def test_surplus_history_is_ignored_and_a_line_needs_no_tab(served):
    surplus, exact, tabless, nameless = predictions_of(served["histories"])
    assert_same([surplus, tabless], [exact, nameless])


def test_a_batch_may_have_nothing_to_tag(trained, served):
    assert predictions_of(served["empty"]) == []
    guides = predictions_of(served["guides"])
    assert guides
    if trained.tagger.speaker:
        assert guides == [Prediction([], [], 0.0)] * len(guides)


def test_inputs_may_have_any_rank_but_only_one_length(served):
    vector, *others = predictions_of(served["ranks"])
    assert_same(others, [vector] * 2)
    for reply in served["uneven"]:
        assert "one string a row" in reply["error"]


def test_info_describes_the_model_in_every_row(trained, served):
    assert served["info"][0]["outputs"] == {
        "history": [trained.tagger.history] * 2,
        "labels": [trained.tagger.labels] * 2,
        "speakers": [[trained.tagger.speaker or ""]] * 2,
    }


def test_warmup_records_parse_and_replay(served):
    pytest.importorskip("tensorflow_serving")
    sizes = [len(predictions_of([reply])) for reply in served["warmup"]]
    assert min(sizes) == 1 < max(sizes) <= MAX_ROWS


def test_the_graph_holds_only_a_stock_cpu_servers_ops(trained):
    (meta,) = SavedModel.FromString((trained.version / "saved_model.pb").read_bytes()).meta_graphs
    functions = meta.graph_def.library.function
    nodes = [*meta.graph_def.node, *(node for each in functions for node in each.node_def)]
    allowed = CORE_OPS + TEXT_OPS * (trained.tagger.run.config.model == "encoder")
    ops = {node.op for node in nodes} - {each.signature.name for each in functions}
    assert sorted(ops - set(allowed.split())) == []
    assert not any(each.attr["_XlaMustCompile"].b for each in [*nodes, *functions])
    assert not any("GPU" in node.device.upper() for node in nodes)


def test_real_meetings_get_the_same_labels_from_predict_tagger_and_the_cpp_loader(shared, tmp_path):
    data, run_dir, output = (
        shared / "corpora" / "mrda-small",
        tmp_path / "run",
        tmp_path / "o.jsonl",
    )
    corpus = read_corpus(data)
    fit(corpus, Config(**TINY)).save(run_dir)
    tagger, dialogues = Tagger.load(run_dir), list(map(pairs, corpus.test))
    expected = flat(tagger.tag_many(dialogues))
    assert len(expected) > 10_000
    assert len({tuple(each.labels) for each in expected}) > 5

    flags = [f"--run_dir={run_dir}", f"--data={data}", f"--output={output}"]
    subprocess.run([sys.executable, "-m", "dstc5_slu.predict", *flags], check=True)
    written = zip(map(json.loads, output.read_bytes().splitlines()), expected, strict=True)
    assert_same(
        [Prediction(r["predicted"], r["scores"], e.threshold) for r, e in written], expected
    )

    rows, alone = shuffled(rows_of(dialogues, tagger.history)), 2000
    requests = [request_of([row]) for row in rows[:alone]]
    requests += [request_of(rows[at : at + MAX_ROWS]) for at in range(0, len(rows), MAX_ROWS)]
    replies = serve(export_saved_model(tagger, tmp_path / "export"), requests, tagger)
    assert_same(predictions_of(replies[:alone]), shuffled(expected)[:alone])
    assert_same(predictions_of(replies[alone:]), shuffled(expected))
