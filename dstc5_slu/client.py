"""A client for an exported model behind TF Serving's REST API. It imports no TensorFlow."""

from collections.abc import Iterable

_BREAKS = str.maketrans("\t\r\n", "   ")


def request_rows(dialogue: Iterable[tuple[str, str]], history: int) -> list[dict[str, str]]:
    """Returns the export's inputs for each (speaker, text), with `history` earlier lines each."""
    said = [(speaker.translate(_BREAKS), text.translate(_BREAKS)) for speaker, text in dialogue]
    lines = ["\t".join(utterance) for utterance in said]
    return [
        {"text": text, "speaker": speaker, "history": "\n".join(lines[max(at - history, 0) : at])}
        for at, (speaker, text) in enumerate(said)
    ]
