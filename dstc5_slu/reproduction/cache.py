"""Each trained network's results on disk, found by a hash of all that could change them."""

import dataclasses
import hashlib
import importlib.metadata
import json
from dataclasses import dataclass
from pathlib import Path

import msgspec

from dstc5_slu import files
from dstc5_slu.config import Config
from dstc5_slu.metrics import Counts
from dstc5_slu.reproduction.plan import Plan
from dstc5_slu.runs import DataRecord

FOLDER = "networks"

_PACKAGE = Path(__file__).resolve().parent.parent
_LIBRARIES = {"tensorflow", "keras", "numpy", "scikit-learn", "gensim"}
# These only show results, so a change in them is no reason to train again.
_PRESENTATION = ("pages", "report", "writeup")

type Predictions = dict[str, list[list[str]]]  # by system: the labels of each scored utterance


@dataclass(frozen=True)
class Outcome:
    """One network's counts, by system."""

    seconds: float
    dev: dict[str, Counts]
    by_dialogue: dict[str, list[Counts]]  # of the scored dialogues in which the speaker has labels

    def total(self, system: str) -> Counts:
        return sum(self.by_dialogue[system], Counts())


@dataclass(frozen=True)
class _Entry:
    outcome: Outcome
    predictions: Predictions


class Cache:
    """Holds no transcript on disk, and nothing of a network in memory."""

    def __init__(self, output_dir: Path, plan: Plan) -> None:
        self.folder = output_dir / FOLDER
        self._vectors = {path: _file_hash(Path(path).expanduser()) for path in plan.vectors}
        self._shared = [DataRecord.of(plan.corpus).fingerprints, source_hash(), _versions()]

    def path(self, config: Config) -> Path:
        vectors = config.vectors and self._vectors[config.vectors]
        identity = [self._shared, dataclasses.asdict(config) | {"vectors": vectors}]
        key = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:24]
        return self.folder / f"{config.model}-{key}.json"

    def has(self, config: Config) -> bool:
        """A damaged file counts as missing, and so its network is trained again."""
        try:
            self._load(config)
        except (FileNotFoundError, ValueError, msgspec.DecodeError):
            return False
        return True

    def outcome(self, config: Config) -> Outcome:
        return self._load(config).outcome

    def predictions(self, config: Config) -> Predictions:
        return self._load(config).predictions

    def save(self, config: Config, outcome: Outcome, predictions: Predictions) -> None:
        entry = {"settings": config, "outcome": outcome, "predictions": predictions}
        with files.atomic_file(self.path(config)) as file:
            json.dump(msgspec.to_builtins(entry), file, separators=(",", ":"))

    def _load(self, config: Config) -> _Entry:
        return msgspec.json.decode(self.path(config).read_bytes(), type=_Entry)


def source_hash(package: Path = _PACKAGE) -> str:
    paths = sorted(path.relative_to(package) for path in package.rglob("*.py"))
    hashes = [_file_hash(package / path) for path in paths if path.parts[0] not in _PRESENTATION]
    return hashlib.sha256("".join(hashes).encode()).hexdigest()


def _versions() -> list[str]:
    # Looked up one by one, since a platform may install a library under another name.
    found = (importlib.metadata.distributions(name=name) for name in sorted(_LIBRARIES))
    return [distribution.version for each in found for distribution in each]


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
