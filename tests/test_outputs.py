"""What predict writes, from hand-made predictions."""

import csv
import io
import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dstc5_slu.corpora import Row
from dstc5_slu.dialogues import Prediction, Utterance
from dstc5_slu.errors import InputError
from dstc5_slu.outputs import choose_format, tag_rows
from dstc5_slu.outputs.tables import write_csv, write_jsonl, write_readable

TWO = Prediction(["QST_WHAT", "FOL_ACK"], [0.625, 0.30000001192092896], 0.2)
NO_LABEL = Prediction([], [], 0.2)
UNTAGGED = Prediction([], [], 0.0, tagged=False)


def row(text="hi", speaker="A", **more):
    return Row("d", Utterance(speaker, text), {"text": text, **more})


def written(write, tagged):
    file = io.StringIO(newline="")
    write(file, iter(tagged))
    return file.getvalue()


def as_objects(tagged):
    return [json.loads(line) for line in written(write_jsonl, tagged).split("\n")[:-1]]


def as_cells(tagged):
    text = written(write_csv, tagged).removeprefix("\ufeff")
    return list(csv.reader(io.StringIO(text, newline="")))


def test_json_tells_no_label_from_not_tagged():
    tagged = [(row(meta={"n": [1]}), TWO), (row(), NO_LABEL), (row(), UNTAGGED)]
    assert as_objects(tagged) == [
        {"text": "hi", "meta": {"n": [1]}, "predicted": TWO.labels, "scores": [0.625, 0.3]},
        {"text": "hi", "predicted": [], "scores": []},
        {"text": "hi", "predicted": None, "scores": None},
    ]


def test_csv_joins_labels_and_writes_other_values_as_json():
    first = row(labels=["a", "b"], n=-3, meta={"k": True}, gap=None, nan=float("nan"))
    assert as_cells([(first, TWO), (row(), UNTAGGED)]) == [
        ["text", "labels", "n", "meta", "gap", "nan", "predicted", "scores"],
        ["hi", "a|b", "-3", '{"k":true}', "", "", "QST_WHAT|FOL_ACK", "0.625000|0.300000"],
        ["hi", "", "", "", "", "", "", ""],
    ]


def test_a_column_that_first_appears_in_the_last_row_is_kept():
    cells = as_cells([(row(), TWO)] * 2500 + [(row(late="x"), UNTAGGED)])
    assert cells[0] == ["text", "late", "predicted", "scores"]
    assert cells[1] == cells[2500] == ["hi", "", "QST_WHAT|FOL_ACK", "0.625000|0.300000"]
    assert cells[2501:] == [["hi", "x", "", ""]]


def test_too_many_columns_for_csv_are_refused():
    with pytest.raises(InputError, match="different columns"):
        as_cells([(row(**{str(n): "" for n in range(17_000)}), TWO)])


def test_the_inputs_own_predictions_are_kept_under_other_names():
    tagged = [(row(scores=1, input_scores=2), UNTAGGED)]
    names = ["text", "input_scores", "input_input_scores", "predicted", "scores"]
    assert as_cells(tagged) == [names, ["hi", "1", "2", "", ""]]
    assert as_objects(tagged) == [dict(zip(names, ["hi", 1, 2, None, None], strict=True))]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "- so", "-1+1", "@home", " =1", "\t1", "＝1"])
def test_a_formula_stays_text_in_cells_names_and_labels(text):
    header, cells = as_cells([(row(text, **{text: [text]}), Prediction([text], [1.0], 0.5))])
    assert [header[1], *cells[:3]] == [f"'{text}"] * 4


@pytest.mark.parametrize("text", ["-1.5", "a=b", " so", "", 'say "a, b"\r\nthen', "007"])
def test_other_text_is_unchanged(text):
    assert as_cells([(row(text), TWO)])[1][0] == text


def test_only_csv_beyond_ascii_gets_the_mark_that_excel_needs():
    assert written(write_csv, [(row("你好"), TWO)]).startswith("\ufefftext,")
    assert written(write_csv, [(row("hello"), TWO)]).startswith("text,")


def test_the_readable_table_is_aligned_and_holds_no_control_characters():
    tagged = [(row("a\nb\x1b[2J", "游客"), TWO), (row(), NO_LABEL), (row(), UNTAGGED)]
    assert written(write_readable, tagged).splitlines() == [
        "dialogue  speaker  predicted                    text",
        "d         游客     QST_WHAT 0.62, FOL_ACK 0.30  a b\\x1b[2J",
        "d         A        (none)                       hi",
        "d         A                                     hi",
    ]


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.lists(st.text(), min_size=1, max_size=4))
def test_any_text_comes_back_in_order(texts):
    tagged = [(row(text), TWO) for text in texts]
    assert [each["text"] for each in as_objects(tagged)] == texts
    for cells, text in zip(as_cells(tagged)[1:], texts, strict=True):
        assert cells[0] in (text, f"'{text}") and not cells[0].startswith(("=", "+", "@"))


def echo(log):
    return (Prediction(list(entry), [], 0.0) for entry in log)


def test_rows_are_tagged_lazily_and_in_step():
    endless = (row(str(number)) for number in itertools.count())
    tagged = itertools.islice(tag_rows(endless, echo), 3)
    assert [(each.columns["text"], prediction.labels) for each, prediction in tagged] == [
        (text, ["d", "A", text]) for text in "012"
    ]


def test_rows_without_a_speaker_go_to_the_models_speaker():
    tagged = tag_rows([row(speaker=""), row(speaker="guide")], echo, "tourist")
    assert [prediction.labels[1] for _, prediction in tagged] == ["tourist", "guide"]


def test_the_outputs_name_chooses_the_format():
    outputs = [None, "-", "a.jsonl", "a.CSV.gz", "a.tsv"]
    assert list(map(choose_format, outputs)) == ["table", "jsonl", "jsonl", "csv", "tsv"]
    with pytest.raises(InputError, match="--format"):
        choose_format("a.xlsx")
