"""The evaluation report, from hand-made predictions, in headless Chromium where there is one."""

import html
import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from dstc5_slu import metrics, runs
from dstc5_slu.config import Config
from dstc5_slu.corpora import ReadOptions
from dstc5_slu.dialogues import Dialogue, Prediction, Utterance
from dstc5_slu.metrics import Counts
from dstc5_slu.report import page
from dstc5_slu.report.mistakes import confusions, find_mistakes

MARKUP = '</script><img src=x onerror="document.title=1"><!-- & 你好'
ODD = '<i>"odd"</i>'
# Speaker, text, gold, predicted.
TALK = [
    ("guide", "Shall we go?", ("ASK",), []),
    ("tourist", "Yes.", ("YES",), ["ACK"]),
    ("tourist", "Okay.", ("ACK",), ["ACK"]),
    ("tourist", MARKUP, ("ASK", ODD), ["ASK"]),
    ("tourist", "Sure, thanks.", ("THANK", "YES"), ["ACK"]),
    ("tourist", "Unlabelled.", None, ["ACK"]),
]
DIALOGUE = Dialogue(MARKUP, [Utterance(*row[:3]) for row in TALK])
ANSWERS = [Prediction(row[3], [0.75] * len(row[3]), 0.5) for row in TALK]
RUN = runs.Run(
    Config(speaker="tourist").resolved(),
    ["ACK", "ASK", "THANK", "YES"],
    runs.DataRecord(None, True, ReadOptions(), {}),
    runs.Rule(2, True),
    [runs.Epoch(1, 2.0, 0.3, 1.0), runs.Epoch(2, 1.0, 0.4, 1.0)],
)
# Uses the page as a reader would, and leaves what it saw where --dump-dom shows it.
PROBE = """<script>
const one = (selector) => document.querySelector(selector);
const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
const set = (id, text) => {
  const control = one(id);
  if (control.options) control.value = [...control.options].find((o) => o.text === text).value;
  else control.value = text;
  control.dispatchEvent(new Event("input"));
  return one("#found").textContent;
};
const seen = {
  elements: document.querySelectorAll("*").length,
  charts: [...document.images].map((image) => image.alt),
  italics: texts("i"),
  scores: texts("#scores b"),
  all: one("#found").textContent,
  context: texts("article:first-child .turn > div > bdi"),
  chips: texts("article:first-child .chip"),
  wrong: texts(".wrong > div > bdi").slice(0, 3),
};
one("#next").click();
seen.next = one("#found").textContent;
one("article button").click();
seen.more = texts("article:first-child .turn").length;
seen.sorted = [1, 2].map(() => {
  one("#labels th:last-child button").click();
  return texts("#labels td:last-child");
});
seen.filtered = [set("#label", "ACK"), set("#search", "SURE"), set("#kind", "missed")];
one("#confusions tr:last-child a").click();
seen.confusion = [one("#found").textContent, [...new Set(texts(".wrong > div > bdi"))]];
addEventListener("load", () => {
  seen.drawn = [...document.images].map((image) => image.naturalWidth > 0);
  document.body.replaceChildren(`SEEN${JSON.stringify(seen)}SEEN`);
});
</script>"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """What a reader sees of 5,000 copies of the dialogue: 20,000 scored utterances."""
    names = ("chromium", "chromium-browser", "google-chrome")
    browser = next(filter(None, map(shutil.which, names)), None)
    if browser is None:
        pytest.skip("Chromium is not on PATH")
    copies, folder = 5000, tmp_path_factory.mktemp("report")
    scores = metrics.score(
        DIALOGUE.utterances[1:5] * copies, [row[3] for row in TALK[1:5]] * copies
    )
    curve = {0.2: Counts(3, 6, 6), 0.6: Counts(1, 1, 6)}
    evaluation = page.Evaluation(
        MARKUP, ODD, RUN, [DIALOGUE] * copies, [ANSWERS] * copies, scores, curve
    )
    path = folder / "report.html"
    path.write_text(page.render(evaluation).replace("</body>", PROBE + "</body>"), "utf-8")
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --dump-dom"
    )
    command = [browser, *flags.split(), f"--user-data-dir={folder / 'profile'}", path.as_uri()]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")  # Chromium will not start as root without it
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    return json.loads(html.unescape(re.search("<body>SEEN(.*)SEEN", dom)[1]))


def test_page_shows_scores_and_charts(seen):
    # 2 right of 4 predicted and 6 gold; one utterance in four is exactly right.
    assert seen["scores"] == ["0.400", "0.500", "0.333", "25.0%"]
    assert seen["drawn"] == [True, True]


def test_a_large_report_lays_out_one_page_of_errors(seen):
    assert seen["all"] == "Errors 1 to 10 of 15,000"
    assert seen["next"] == "Errors 11 to 20 of 15,000"
    assert seen["elements"] < 1000


def test_an_error_is_shown_among_its_neighbours(seen):
    assert seen["context"] == ["Shall we go?", "Yes.", "Okay."]
    assert seen["chips"] == ["missed YES", "wrong ACK 0.75"]
    assert seen["more"] == len(TALK)


def test_markup_in_the_data_stays_text(seen):
    assert seen["wrong"] == ["Yes.", MARKUP, "Sure, thanks."]
    assert len(seen["charts"]) == 2
    assert seen["italics"] == []


def test_labels_sort_both_ways(seen):
    descending = ["1.000", "0.500", "0.000", "0.000", "0.000"]
    assert seen["sorted"] == [descending, descending[::-1]]


def test_errors_filter_by_label_text_kind_and_confusion(seen):
    counts = ["Errors 1 to 10 of 10,000", "Errors 1 to 10 of 5,000", "No errors match."]
    assert seen["filtered"] == counts
    assert seen["confusion"] == ["Errors 1 to 10 of 5,000", ["Sure, thanks."]]


def test_only_the_scored_utterances_are_mistakes():
    mistakes = find_mistakes([DIALOGUE], [ANSWERS], "tourist")
    assert [mistake.utterance for mistake in mistakes] == [1, 3, 4]
    assert confusions(mistakes) == {("YES", "ACK"): 2, ("THANK", "ACK"): 1}


def test_threshold_curve_counts_unseen_labels_as_misses():
    from dstc5_slu.report.tradeoff import counts_by_threshold

    said = [Utterance("a", "", ("X",)), Utterance("b", "", ("X",)), Utterance("a", "", ("Y", "Z"))]
    scores = np.array([[0.9, 0.1], [0, 0], [0.6, 0.4]], np.float32)
    curve = counts_by_threshold(said, scores, ["X", "Y"], "a")
    assert list(dict.fromkeys(curve.values())) == [
        Counts(2, 3, 3),
        Counts(1, 2, 3),
        Counts(1, 1, 3),
    ]
    assert all((counts.predicted == 3) == (cut <= 0.4) for cut, counts in curve.items())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--report=calls.csv"], "is part of the input"),
        (["--report=x.html", "--output=./x.html"], "is both --output and --report"),
    ],
)
def test_a_report_replaces_no_input_or_other_output(tmp_path, flags, message):
    (tmp_path / "run").mkdir()
    runs.write_run(RUN, tmp_path / "run")
    for name in (runs.VOCABULARY, runs.WEIGHTS):
        (tmp_path / "run" / name).touch()
    (tmp_path / "calls.csv").write_text("speaker,text,labels\ntourist,Hi,ACK\n")
    command = [sys.executable, "-m", "dstc5_slu.evaluate", "--run_dir=run", "--data=calls.csv"]
    done = subprocess.run([*command, *flags], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
