"""Tables and transcripts as people save them."""

import csv
import gzip
import io
import json
import sys

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import stream_rows

from dstc5_slu.corpora import ReadOptions, limits, open_source, read_split
from dstc5_slu.corpora.sources import InheritedName
from dstc5_slu.errors import InputError

HEADER = ["dialogue", "speaker", "text", "labels"]
CELLS = [
    ["d1", "Guide", 'Hello, try the café; it\'s "great"', "FOL_OPENING|INI_RECOMMEND"],
    ["d1", "Tourist", "NA", "FOL_ACK"],
    ["d2", "Tourist", "007", ""],
]
OBJECTS = [
    dict(zip(HEADER, [*cells[:3], cells[3].split("|") if cells[3] else []], strict=True))
    for cells in CELLS
]
EXPECTED = [
    ("d1", "Guide", 'Hello, try the café; it\'s "great"', ("FOL_OPENING", "INI_RECOMMEND")),
    ("d1", "Tourist", "NA", ("FOL_ACK",)),
    ("d2", "Tourist", "007", ()),
]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


def grid(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


CSV = grid([HEADER, *CELLS])
TSV = grid([HEADER, *CELLS], delimiter="\t")
JSONL = "".join(json.dumps(each) + "\n" for each in OBJECTS)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """A function that saves a file, and returns (dialogue, speaker, text, labels) for each row."""
    folder = tmp_path_factory.mktemp("tables")

    def save_and_read(name, content, **options):
        path = folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        rows = stream_rows(path, options=ReadOptions(**options))
        return [(row.dialogue, *row.utterance[:3]) for row in rows]

    return save_and_read


SAVED = {
    "plain.csv": CSV,
    "plain.tsv": TSV,
    "plain.jsonl": JSONL,
    "array.json": json.dumps(OBJECTS),
    "indented.json": json.dumps(OBJECTS, indent=2),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "packed.jsonl.gz": gzip.compress(JSONL.encode()),
    "misnamed.csv": JSONL,
    "semicolons.csv": grid([HEADER, *CELLS], delimiter=";"),
    "quoted.csv": grid([HEADER, *CELLS], quoting=csv.QUOTE_ALL),
    "old-mac.csv": grid([HEADER, *CELLS], lineterminator="\r"),
    "marked.csv": CSV.encode("utf-8-sig"),
    "marked.jsonl": JSONL.encode("utf-8-sig"),
    "windows.csv": CSV.encode("cp1252"),
    "unicode-text.txt": TSV.encode("utf-16"),
    "capitals.csv": grid([[" Dialogue", "SPEAKER ", "Text", "LABELS"], *CELLS]),
    "synonyms.csv": grid([["Conversation ID", "role", "utterance", "speech_act"], *CELLS]),
    "title.csv": "Calls, by speaker\nExported on Monday\n\n" + CSV,
    "empty-rows.csv": grid([HEADER, [], CELLS[0], [""] * 4, *CELLS[1:], []]),
    "joined.csv": grid([HEADER, CELLS[0]]) + "\ufeff" + grid([HEADER, *CELLS[1:]]),
    "pandas.csv": grid([["", *HEADER], *([n, *each.values()] for n, each in enumerate(OBJECTS))]),
    "book.xlsx": workbook(calls=[HEADER, *CELLS]),
    "busy.xlsx": workbook(
        people=[["dialogue", "speaker", "age"]], calls=[["Calls"], [], HEADER, [], *CELLS]
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_rows(read, name):
    assert read(name, SAVED[name]) == EXPECTED


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("请问从酒店到圣淘沙怎么走，门票多少钱？", "gb18030"),
        ("Скажите, пожалуйста, сколько стоит билет в музей?", "cp1251"),
        ("I’d like a crème brûlée – for €5", "cp1252"),
    ],
)
def test_a_code_page_is_found_far_down_the_file(read, text, encoding):
    content = "speaker\ttext\n" + f"A\t{'yes ' * 100}\n" * 1000 + f"B\t{text}\n"
    assert read("far.tsv", content.encode(encoding))[-1][2] == text


def test_a_named_encoding_overrides_the_guess(read):
    assert read("a.csv", b"text\n\xe9\n", encoding="cp1251")[0][2] == "й"


def test_words_for_nothing_are_text(read):
    words = ["NA", "None", "null", "nan", "007", "1e3", "TRUE"]
    rows = read("a.csv", grid([HEADER, *([word] * 4 for word in words)]))
    assert rows == [(word, word, word, (word,)) for word in words]


def test_labels_may_be_a_list_a_name_empty_or_absent(read):
    values = [["b", "a", "a "], "a", "b|a", [], None, 7]
    lines = [json.dumps({"text": "hi", "labels": value}) for value in values] + ['{"text": "hi"}']
    labels = [row[3] for row in read("a.jsonl", "\n".join(lines))]
    assert labels == [("a", "b"), ("a",), ("a", "b"), (), None, ("7",), None]


def test_a_lone_text_column_is_one_conversation_with_commas_as_text(read):
    assert read("a.csv", "text\nyes, please\n") == [("1", "", "yes, please", None)]


def test_pasted_spaces_and_full_width_speakers_are_plain(read):
    assert read("a.csv", "speaker,text\nＧｕｉｄｅ,a\xa0b？\n") == [("1", "Guide", "a b？", None)]


def test_flags_name_other_columns(read):
    options = {"text_column": "dialogue", "speaker_column": "WHO", "labels_column": "tag"}
    rows = read("a.csv", "who,dialogue,tag,text\nAnn,hello,greet,other\n", **options)
    assert rows == [("1", "Ann", "hello", ("greet",))]


def test_a_runs_column_name_is_tried_but_not_required(read):
    inherited = InheritedName("line")
    assert read("a.csv", "line,text\nright,wrong\n", text_column=inherited)[0][2] == "right"
    assert read("a.csv", "text\nright\n", text_column=inherited)[0][2] == "right"


def test_a_translation_replaces_the_text_unless_blank_or_switched_off(read):
    content = "text,translation\n你好,hello\nthanks,\n"
    assert [row[2] for row in read("a.csv", content)] == ["hello", "thanks"]
    assert [row[2] for row in read("a.csv", content, use_translation=False)] == ["你好", "thanks"]


def test_a_sheet_can_be_chosen(read):
    book = workbook(one=[["text"], ["a"]], two=[["dialogue", "text"], [12.0, 5]])
    assert read("a.xlsx", book, sheet="Two") == [("12", "", "5", None)]


def test_interleaved_dialogues_are_gathered_in_spoken_order(tmp_path):
    (tmp_path / "a.csv").write_text("dialogue,text,labels\nx,1,a\ny,2,a\nx,3,a\n")
    dialogues = read_split(tmp_path / "a.csv")
    assert {d.name: [u.text for u in d] for d in dialogues} == {"x": ["1", "3"], "y": ["2"]}


def test_rows_keep_their_columns_and_assumptions_are_noted(tmp_path):
    (tmp_path / "a.csv").write_text("note,Message,note\n 1 ,hi ,2\n")
    source = open_source(tmp_path / "a.csv")
    assert next(source.rows(None)).columns == {"note": " 1 ", "Message": "hi ", "note (2)": "2"}
    assert source.notes == [
        "no dialogue column, so one conversation",
        'text from the column "Message"',
    ]


def test_a_transcript_has_times_wrapped_lines_and_several_dialogues(read):
    transcript = (
        "[00:05] Tour Guide: We meet\nat 10:30, see\nhttps://example.org\n\n"
        "\x1b[32mTourist (0:09):\x1b[0m text\n---\n---\n游客：你好\nGuide:\nWelcome\n"
    )
    assert read("a.txt", transcript) == [
        ("1", "Tour Guide", "We meet at 10:30, see https://example.org", None),
        ("1", "Tourist", "text", None),
        ("2", "游客", "你好", None),
        ("2", "Guide", "Welcome", None),
    ]


def test_speech_that_lists_column_names_is_no_header(read):
    rows = read("a.txt", "A: how?\nB: well, call, message, whatever\n")
    assert [row[2] for row in rows] == ["how?", "well, call, message, whatever"]


@pytest.mark.parametrize("content", ["A: café\n", "speaker,text\nA,café\n"])
def test_standard_input_is_recognised_by_content(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert [row.utterance[:2] for row in stream_rows("-")] == [("A", "café")]


DEEP = '{"text": "a", "x": ' + "[" * 101 + "]" * 101 + "}"
REFUSED = {
    "empty.csv": ("", "no utterances"),
    "header.csv": ("speaker,text\n", "no utterances"),
    "no-text.csv": ("who,said\nA,hi\n", 'no column "text" among "who", "said".*--text_column'),
    "cell-as-header.csv": ("dialogue,speaker,body,kind\n1,A,hi,message\n1,B,yo,x\n", '"body"'),
    "two-texts.csv": ("message,utterance\na,b\n", "could each be the text column"),
    "comma.csv": ("speaker,text\nA,hi\nB,yes, please\n", "line 3: 3 cells under a header of 2"),
    "quote.csv": ('speaker,text\nA,"hi\nB,yes\n', "line 2: a quote is stray"),
    "nobody.csv": ("speaker,text\nA,hi\n,yes\n", 'line 3: no value for "speaker"'),
    "broken.jsonl": ('{"text": "a"}\n\n{"text": \n', "line 3: not valid JSON"),
    "list.jsonl": ('{"text": "a"}\n["b"]\n', "line 2: not an object"),
    "nested-text.jsonl": ('{"text": ["a"]}\n', "line 1: a list or an object where text belongs"),
    "some.jsonl": ('{"text": "a", "speaker": "A"}\n{"text": "b"}\n', "line 2: only some rows"),
    "cut.json": ('[\n{"text": "a"},\n{"text": "b"}', "not valid JSON"),
    "prose.txt": ("Once upon a time\n", "line 1: no speaker"),
    "title-and-turns": ("Our first call\nA: hi\n", "line 1: no speaker"),
    "damaged.csv": ("text\n你好你好\n".encode() + b"\xff\n", "not valid utf-8 text"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-12], "damaged gzip"),
    "cut.xlsx": (SAVED["book.xlsx"][:500], "not a readable Excel workbook"),
    "two.xlsx": (workbook(a=[["text"]], b=[["text"]]), "Set --sheet to one of: a, b"),
    "deep.jsonl": (DEEP, "nested over 100 deep"),
    "deep.json": (f"[{DEEP}]", "nested over 100 deep"),
    "bottomless.jsonl": ('{"text": ' + "[" * 100_000, "nested over 100 deep"),
    "wide.csv": ("speaker,text" + "," * 20_000 + "\nA,hi\n", "over 16,384 columns"),
    "bomb.csv.gz": (gzip.compress(b"text\n" + b"a\n" * 10**7, 6), "unpacks to over 200 times"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_file_gets_one_line_with_place_and_cause(read, name):
    content, message = REFUSED[name]
    with pytest.raises(InputError, match=message) as error:
        read(name, content)
    assert name in str(error.value) and "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "template"),
    [("a.csv", "text\n%s\n"), ("a.jsonl", '{"text": "%s"}\n'), ("a.txt", "A: %s\n")],
)
def test_a_long_row_is_read_up_to_the_limit(read, name, template):
    assert len(read(name, template % ("a" * 1_000_000))[0][2]) == 1_000_000
    with pytest.raises(InputError, match="longer than the limit"):
        read(name, template % ("a" * (limits.ROW_CHARACTERS + 1)))


def test_too_many_labels_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text("text,labels\n" + "".join(f"a,{n}\n" for n in range(5001)))
    with pytest.raises(InputError, match="over 5,000 different labels"):
        read_split(tmp_path / "a.csv")


@seeded
@given(
    texts=st.lists(st.text("ab ,;|\t\"'\r\n\\{[:=é你😀"), min_size=1, max_size=4),
    form=st.sampled_from([",", ";", "\t", "lines", "array"]),
)
def test_any_text_survives_any_format(read, texts, form):
    objects = [{"speaker": "A", "text": text} for text in texts]
    if form == "lines":
        content = "\n".join(map(json.dumps, objects))
    elif form == "array":
        content = json.dumps(objects, ensure_ascii=False, indent=1)
    else:
        content = grid([["speaker", "text"], *(["A", text] for text in texts)], delimiter=form)
    assert [row[2] for row in read("a.csv", content)] == [text.strip() for text in texts]


@seeded
@given(
    name=st.sampled_from(list(SAVED)),
    at=st.integers(0, 300),
    lost=st.integers(0, 5),
    added=st.binary(max_size=4),
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(read, name, at, lost, added):
    content = SAVED[name] if isinstance(SAVED[name], bytes) else SAVED[name].encode()
    try:
        rows = read(name, content[:at] + added + content[at + lost :])
    except InputError as error:
        assert name in str(error)
    else:
        assert rows
