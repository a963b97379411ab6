"""A client for an exported model behind TF Serving's REST API. It imports no TensorFlow."""

import collections
import http.client
import json
import math
import random
import re
import time
import urllib.parse
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from dstc5_slu.dialogues import Entry, Prediction, Said, entries, speaker_key
from dstc5_slu.errors import InputError

type Request = dict[str, str]  # one row of the export's inputs

SERVER = "http://127.0.0.1:8501"
MAX_ROWS = 256  # max_batch_size in serving/batching.config: the server refuses a larger request

_MAX_CHARACTERS = 1_000_000  # a gateway may limit a body's size, and long texts repeat in history
_BREAKS = str.maketrans("\t\r\n", "   ")
_BUSY = (429, 502, 503)  # not 504: what was too slow once would only add to the load
_DROPPED = (ConnectionError, http.client.IncompleteRead)
_FIRST_WAIT, _LONGEST_WAIT = 0.25, 8.0
_INFO_SECONDS = 10.0  # a newly published version may read more history, or tag someone else
_CONNECTIONS = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}
_MENDS = {
    3: "Redirects are not followed: give the server's final address.",
    4: "Check the model's name and version, and that dstc5_slu.export wrote it.",
    5: "See the server's log.",
}


class ServerError(InputError):
    """The server gave no usable answer. `status` is its HTTP status, if it sent one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class ModelInfo(NamedTuple):
    """What the export's `info` signature tells."""

    history: int
    labels: list[str]
    speaker: str | None  # None: everyone is tagged


class Client:
    """Gives `Tagger`'s predictions from a server. Threads may share it.

    Transcripts go to `server` alone: proxy variables are ignored and redirects are refused.
    """

    def __init__(
        self,
        model_name: str,
        server: str = SERVER,
        version: int | None = None,
        timeout: float = 30.0,
        retries: int = 4,
    ) -> None:
        if not (0 < timeout <= 86_400 and retries >= 0):
            raise InputError(
                f"A timeout of {timeout} with {retries} retries is not allowed. "
                "Give a timeout of up to a day, in seconds, and 0 or more retries."
            )
        self._server, self._timeout, self._retries = _address(server), timeout, retries
        name = urllib.parse.quote(model_name, safe="", errors="replace")
        pinned = "" if version is None else f"/versions/{version}"
        self._path = f"{self._server.path.rstrip('/')}/v1/models/{name}{pinned}:predict"
        self._url = self._server._replace(path=self._path).geturl()
        self._info, self._info_expires = ModelInfo(0, [], None), -math.inf

    def info(self) -> ModelInfo:
        """Returns how much history the served model reads, its labels and whom it tags."""
        if time.monotonic() > self._info_expires:
            match self._predict("info", [{"key": ""}])[0]:
                case {"history": int(history), "labels": [*labels], "speakers": [str(speaker)]}:
                    self._info = ModelInfo(history, labels, speaker or None)
                    self._info_expires = time.monotonic() + _INFO_SECONDS
                case _:
                    raise self._foreign()
        return self._info

    def tag(self, dialogue: Iterable[Said]) -> list[Prediction]:
        """Returns a prediction for each (speaker, text) of one dialogue."""
        return list(self.tag_log(entries(0, dialogue)))

    def tag_last(self, dialogue: Sequence[Said]) -> Prediction:
        """Returns the prediction for a live dialogue's newest utterance, sending only that row."""
        if not dialogue:
            raise InputError("The dialogue is empty. Give at least one (speaker, text).")
        info = self.info()
        rows = request_rows(dialogue[-info.history - 1 :], info.history)
        return self._tag_rows(rows[-1:], info)[0]

    def tag_log(self, log: Iterable[Entry]) -> Iterator[Prediction]:
        """Yields a prediction for each (dialogue, speaker, text). Dialogues may interleave."""
        info = self.info()
        for rows in _batches(_log_rows(log, info.history)):
            yield from self._tag_rows(rows, info)

    def _tag_rows(self, rows: list[Request], info: ModelInfo) -> list[Prediction]:
        predictions = []
        for row, answer in zip(rows, self._predict("serving_default", rows), strict=True):
            match answer:
                case {"labels": [*names], "scores": [*scores], "threshold": int() | float() as cut}:
                    labels = [label for label in names if label]
                    tagged = info.speaker in (None, speaker_key(row["speaker"]))
                    predictions.append(Prediction(labels, scores[: len(labels)], cut, tagged))
                case _:
                    raise self._foreign()
        return predictions

    def _predict(self, signature: str, rows: list[Request]) -> list[Any]:
        request = json.dumps({"signature_name": signature, "instances": rows}, ensure_ascii=False)
        # Half a surrogate pair becomes "?", as it does in `Tagger`.
        status, reply = self._post_patiently(request.encode(errors="replace"))
        match status, _parsed(reply):
            case 200, {"predictions": [*answers]} if len(answers) == len(rows):
                return answers
            case 200, _:
                raise self._foreign()
            case _, {"error": str(message)}:
                raise self._refusal(status, message)
            case _:  # a gateway's page, or a path outside the API
                raise self._refusal(status, reply.decode(errors="replace"))

    def _post_patiently(self, body: bytes) -> tuple[int, bytes]:
        """Tagging changes nothing on the server, so a request is safe to send again."""
        retries, wait = self._retries, _FIRST_WAIT
        while True:
            try:
                status, reply = self._post(body)
                if status not in _BUSY or not retries:
                    return status, reply
            except TimeoutError:
                raise ServerError(
                    f"{self._url}: no answer in {self._timeout:g} s. Raise the timeout."
                ) from None
            except (OSError, http.client.HTTPException) as error:
                if not (retries and isinstance(error, _DROPPED)):
                    reason = _one_line(getattr(error, "strerror", None) or repr(error))
                    raise ServerError(
                        f"{self._url}: {reason}. Check that the server runs, "
                        "and that this is its REST port."
                    ) from None
            time.sleep(wait * random.uniform(0.5, 1))  # so that clients do not return together
            retries, wait = retries - 1, min(wait * 2, _LONGEST_WAIT)

    def _post(self, body: bytes) -> tuple[int, bytes]:
        connection = _CONNECTIONS[self._server.scheme](self._server.netloc, timeout=self._timeout)
        try:
            connection.request("POST", self._path, body, {"Content-Type": "application/json"})
            with connection.getresponse() as response:
                return response.status, response.read()
        finally:
            connection.close()

    def _refusal(self, status: int, message: str) -> ServerError:
        mend = "Try again later." if status in _BUSY else _MENDS.get(status // 100, _MENDS[5])
        said = _one_line(message) or "no message"
        return ServerError(f"{self._url}: HTTP {status}: {said}. {mend}", status)

    def _foreign(self) -> ServerError:
        return ServerError(
            f"{self._url}: the reply is not that of a dstc5_slu export. "
            "Check the server's address and the model's name.",
            200,
        )


def request_rows(dialogue: Iterable[Said], history: int) -> list[Request]:
    """Returns the export's inputs for each (speaker, text), with `history` earlier lines each."""
    return list(_log_rows(entries(0, dialogue), history))


def _log_rows(log: Iterable[Entry], history: int) -> Iterator[Request]:
    recent: dict[Hashable, collections.deque[str]] = collections.defaultdict(
        lambda: collections.deque(maxlen=history)
    )
    for dialogue, *said in log:
        speaker, text = (each.translate(_BREAKS) for each in said)
        yield {"text": text, "speaker": speaker, "history": "\n".join(recent[dialogue])}
        recent[dialogue].append(f"{speaker}\t{text}")


def _batches(rows: Iterable[Request]) -> Iterator[list[Request]]:
    batch: list[Request] = []
    characters = 0
    for row in rows:
        size = sum(map(len, row.values()))
        if len(batch) == MAX_ROWS or (batch and characters + size > _MAX_CHARACTERS):
            yield batch
            batch, characters = [], 0
        batch.append(row)
        characters += size
    if batch:
        yield batch


def _address(server: str) -> urllib.parse.SplitResult:
    try:
        address = urllib.parse.urlsplit(server if "://" in server else f"http://{server}")
        plain = re.fullmatch(r"[!-~]+", server) and not re.search("[@?#]|/v1/models", server)
        host = (address.hostname or "").encode("idna")  # raises on an empty or overlong part
        if plain and host and address.scheme in _CONNECTIONS and address.port != 0:
            return address
    except ValueError:
        pass
    # The address is not echoed, since it may hold a password.
    raise InputError(f"The server's address is not usable. Write it like {SERVER}.")


def _parsed(reply: bytes) -> Any:
    try:
        return json.loads(reply)
    except (ValueError, RecursionError):
        return None


def _one_line(message: str) -> str:
    return " ".join(message.split())[:500].rstrip(".")
