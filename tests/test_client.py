"""The client and the query command, against a mock of TF Serving's REST API on loopback."""

import contextlib
import http.server
import json
import re
import socket
import subprocess
import sys
import threading
import types
from pathlib import Path

import pytest

from dstc5_slu import InputError, Prediction, Utterance, client
from dstc5_slu.client import Client, ModelInfo, ServerError, request_rows

DIALOGUE = [("Guide", "a"), ("Tourist", "b"), ("Guide", "c"), (" TOURIST", "d")]


class Handler(http.server.BaseHTTPRequestHandler):
    """A tourist's model whose label is the text in capitals. Replies in `script` go first."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.paths.append(self.path)
        reply = self.server.script.pop(0) if self.server.script else None
        if reply == "hang":
            self.server.finished.wait(10)
        elif reply != "drop":
            self.reply(*reply or (200, {"predictions": self.predictions(request)}))

    def predictions(self, request):
        if request["signature_name"] == "info":
            return [{"history": self.server.history, "labels": ["A"], "speakers": ["tourist"]}]
        self.server.batches.append(request["instances"])
        return [
            {"labels": [row["text"].upper(), ""], "scores": [0.5, 0.0], "threshold": 0.25}
            if "tourist" in row["speaker"].lower()
            else {"labels": ["", ""], "scores": [0.0, 0.0], "threshold": 0.0}
            for row in request["instances"]
        ]

    def reply(self, status, body, headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def mock_server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.batches, server.script, server.history = [], [], [], 2
        server.url, server.finished = f"http://127.0.0.1:{server.server_port}", threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.finished.set()
            server.shutdown()


@pytest.fixture
def server():
    with mock_server() as server:
        yield server


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """The client's time, which records waits in place of waiting."""
    clock = types.SimpleNamespace(now=0, waits=[])
    clock.monotonic, clock.sleep = lambda: clock.now, clock.waits.append
    monkeypatch.setattr(client, "time", clock)
    return clock


@pytest.fixture
def query(server, tmp_path):
    (tmp_path / "calls.csv").write_text("dialogue,speaker,text\nx,Tourist,a\ny,Guide,b\n")

    def run(*flags, piped=None, python=()):
        command = [sys.executable, *python, "-m", "dstc5_slu.query", f"--server={server.url}"]
        stdin = {"stdin": subprocess.DEVNULL} if piped is None else {"input": piped}
        command += ["--model_name=acts", *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **stdin)

    return run


def test_breaks_inside_an_utterance_become_spaces():
    assert request_rows([("a\tb", "c\r\nd"), ("e", "f")], 1) == [
        {"text": "c  d", "speaker": "a b", "history": ""},
        {"text": "f", "speaker": "e", "history": "a b\tc  d"},
    ]


def test_predictions_lose_their_padding_and_tell_who_is_tagged(server):
    assert Client("acts", server.url).tag(Utterance(*said) for said in DIALOGUE) == [
        Prediction([], [], 0.0, tagged=False),
        Prediction(["B"], [0.5], 0.25),
        Prediction([], [], 0.0, tagged=False),
        Prediction(["D"], [0.5], 0.25),
    ]
    assert server.paths == ["/v1/models/acts:predict"] * 2


@pytest.mark.parametrize(("size", "last"), [(0, ""), (2, "Tourist\tb\nGuide\tc")])
def test_history_is_as_long_as_the_model_reads(server, size, last):
    server.history = size
    acts = Client("acts", server.url)
    assert acts.tag(DIALOGUE)[-1] == acts.tag_last(DIALOGUE)
    assert server.batches[0][-1]["history"] == last
    assert server.batches[1] == server.batches[0][-1:]


def test_interleaved_dialogues_keep_their_own_history(server):
    list(Client("acts", server.url).tag_log([(1, "A", "a"), (2, "B", "b"), (1, "A", "c")]))
    assert [row["history"] for row in server.batches[0]] == ["", "", "A\ta"]


def test_a_long_lived_client_notices_a_new_version(server, clock):
    acts = Client("acts", server.url)
    assert acts.info() == ModelInfo(2, ["A"], "tourist")
    server.history = 5
    assert acts.info().history == 2
    clock.now += 60
    assert acts.info().history == 5


def test_requests_fit_the_shipped_batch_size(server):
    settings = (Path(__file__).parents[1] / "serving" / "batching.config").read_text()
    most = int(re.search(r"^max_batch_size \{ value: (\d+)", settings, re.MULTILINE)[1])
    Client("acts", server.url).tag([("A", "a")] * (most + 1))
    assert list(map(len, server.batches)) == [most, 1]
    assert server.batches[1][0]["history"] == "A\ta\nA\ta"


def test_huge_texts_travel_alone_and_an_empty_dialogue_not_at_all(server):
    acts = Client("acts", server.url)
    assert acts.tag([]) == []
    acts.tag([("A", "a" * 2**20)] * 2)
    assert list(map(len, server.batches)) == [1, 1]


def test_any_python_string_is_sent_as_valid_utf8(server):
    assert Client("acts", server.url).tag([("tourist", "你\ud800")])[0].labels == ["你?"]


def test_the_path_holds_the_prefix_the_name_and_the_version(server):
    Client("a/b c", server.url.removeprefix("http://") + "/ml/", version=3).info()
    assert server.paths == ["/ml/v1/models/a%2Fb%20c/versions/3:predict"]


@pytest.mark.parametrize(
    "failure", [(429, {}), (502, b""), (503, {}), "drop", (200, b"{", {"Content-Length": 9})]
)
def test_a_busy_or_dropped_request_is_tried_again(server, clock, failure):
    server.script += [failure] * 3
    assert Client("acts", server.url).info().history == 2
    assert len(clock.waits) == 3
    assert clock.waits == sorted(clock.waits)


def test_retries_run_out(server):
    server.script += [(503, {"error": "The queue is full"})] * 9
    with pytest.raises(ServerError, match=r"HTTP 503: The queue is full\. Try again"):
        Client("acts", server.url, retries=2).info()
    assert len(server.paths) == 3


@pytest.mark.parametrize("status", [400, 404, 500, 501, 504])
@pytest.mark.parametrize("body", [{"error": "Its own\n\twords."}, b"Its own words"])
def test_other_errors_are_reported_at_once_in_the_servers_words(server, status, body):
    server.script.append((status, body))
    with pytest.raises(ServerError, match=rf"HTTP {status}: Its own words\. \w") as caught:
        Client("acts", server.url).info()
    assert (caught.value.status, len(server.paths)) == (status, 1)


def test_a_silent_server_times_out_once(server, clock):
    server.script.append("hang")
    with pytest.raises(ServerError, match=r"no answer in 0\.05 s"):
        Client("acts", server.url, timeout=0.05).info()
    assert not clock.waits


def test_a_server_that_is_down_is_tried_again_and_named(clock):
    with socket.socket() as unheard:  # bound, so that nobody else can listen there
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(ServerError, match=f"{address}.*refused"):
            Client("acts", address, retries=2).info()
    assert len(clock.waits) == 2


@pytest.mark.parametrize(
    "body", [b"<html>", b"\xff", [], {"predictions": []}, {"predictions": [1]}]
)
@pytest.mark.parametrize("before", [[], [None]], ids=["info", "tagging"])
def test_another_services_reply_is_refused(server, before, body):
    server.script += [*before, (200, body)]
    with pytest.raises(ServerError, match="not that of a dstc5_slu export"):
        Client("acts", server.url).tag(DIALOGUE[:1])


@pytest.mark.parametrize("status", [302, 307, 308])
def test_transcripts_follow_no_redirect_and_pass_no_proxy(server, monkeypatch, status):
    with mock_server() as other:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            monkeypatch.setenv(name, other.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        server.script += [None, (status, b"", {"Location": other.url})]
        with pytest.raises(ServerError, match="Redirects are not followed"):
            Client("acts", server.url).tag(DIALOGUE)
    assert (len(server.paths), other.paths) == (2, [])


@pytest.mark.parametrize(
    "address",
    [
        "",
        "ftp://x",
        "http://",
        "x:port",
        "x:99999",
        "x y",
        "x..y",
        "[",
        "me:secret@x",
        "x/v1/models",
    ],
)
def test_a_bad_address_is_refused_without_being_echoed(address):
    with pytest.raises(InputError, match="address is not usable") as caught:
        Client("acts", address)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("dialogue", [["hi"], [("A", None)], [("A",)]])
def test_a_bad_utterance_is_refused_before_anything_is_sent(server, dialogue):
    with pytest.raises(InputError, match="pair of strings"):
        Client("acts", server.url).tag(dialogue)
    assert not server.paths


def test_query_prints_a_piped_transcript_without_tensorflow(query):
    result = query(piped="Guide: hello\nTourist: hi\n", python=["-X", "importtime"])
    assert result.stdout.splitlines()[-1].split() == ["1", "Tourist", "HI", "0.50", "hi"]
    assert 'note: this model tags only "tourist"' in result.stderr
    assert not re.search(r"\| +(tensorflow|keras)\b", result.stderr)


def test_query_writes_the_columns_that_predict_does(query, tmp_path):
    assert query("--data=calls.csv", "--output=out.jsonl").returncode == 0
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == [
        {"dialogue": "x", "speaker": "Tourist", "text": "a", "predicted": ["A"], "scores": [0.5]},
        {"dialogue": "y", "speaker": "Guide", "text": "b", "predicted": None, "scores": None},
    ]


def test_a_failed_query_says_why_and_leaves_no_file(query, server, tmp_path):
    server.script += [None, (404, {"error": "Servable not found \x1b[2J"})]
    result = query("--data=calls.csv", "--output=out.csv")
    assert result.returncode == 1
    assert r"HTTP 404: Servable not found \x1b[2J." in result.stderr.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["calls.csv"]


@pytest.mark.parametrize(
    ("flags", "finding"),
    [
        ([], "--data is missing"),
        (["--model_name="], "--model_name is missing"),
        (["--data=calls.csv", "--timeout=nan"], "timeout of nan"),
        (["--data=calls.csv", "--output=calls.csv"], "part of the input"),
    ],
)
def test_bad_flags_get_one_line_and_send_nothing(query, server, flags, finding):
    result = query(*flags)
    assert (result.returncode, len(result.stderr.splitlines()), server.paths) == (1, 1, [])
    assert finding in result.stderr
