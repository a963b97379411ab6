"""What the commands share: the flags that describe data, and how a command starts and ends."""

import dataclasses
import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from absl import flags

from dstc5_slu.corpora.columns import ROLES
from dstc5_slu.corpora.sources import DEFAULT_OPTIONS, ReadOptions
from dstc5_slu.errors import InputError
from dstc5_slu.terminal import printable

FLAGS = flags.FLAGS

_HELP = {"-h", "-help", "--help", "--helpshort", "--helpfull"}
_DATA_HELP = (
    "A table (CSV, TSV, Excel, JSON Lines), a folder of train, dev and test tables, or a copy of "
    "DSTC5, Switchboard, MRDA or Schema-Guided Dialogue."
)


def run(main: Callable[[], object]) -> NoReturn:
    """Parses the flags, calls `main` and exits. Only a bug ends in a traceback."""
    # At its default pace the collector takes a sixth of a command's time, for little gain.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every terminal has Chinese
    signal.signal(signal.SIGTERM, _stop)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, _stop)  # unless nohup has set it aside
    try:
        if _HELP.intersection(sys.argv[1:]):
            print(_help(main))
        else:
            _parse_flags()
            main()
        sys.stdout.flush()
    except InputError as error:
        _exit(1, f"error: {error}")
    except BrokenPipeError:
        _exit(141, "Stopped: the output was closed.")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _exit(1, f"error: {place}{error.strerror or error}.")
    except MemoryError:
        _exit(1, "error: out of memory. Use less data or a smaller model.")
    except KeyboardInterrupt as interrupt:
        _exit(128 + (interrupt.args[0] if interrupt.args else signal.SIGINT), "Interrupted.")
    sys.exit(0)


def define_data_flags(without_data: str = "Without it, the bundled sample.") -> None:
    """Defines --data, whose help ends in `without_data`, and a flag for each of `ReadOptions`."""
    flags.DEFINE_string("data", None, f"{_DATA_HELP} {without_data}")
    flags.DEFINE_bool("use_translation", True, "Read translations in place of the original text.")
    for role in ROLES:
        flags.DEFINE_string(f"{role}_column", None, f'The column to read as "{role}".')
    flags.DEFINE_string("encoding", None, "The files' encoding, such as cp1252; else guessed.")
    flags.DEFINE_string("sheet", None, "The sheet to read, where a workbook has several tables.")


def read_options(base: ReadOptions = DEFAULT_OPTIONS) -> ReadOptions:
    """Returns `base`, such as a run's options, overridden by the flags that were given."""
    options = dataclasses.asdict(base if FLAGS.data is None else base.for_other_data())
    given: dict[str, Any] = {name: FLAGS[name].value for name in options if FLAGS[name].present}
    return ReadOptions(**options | given)


def note(message: str) -> None:
    """Tells the user something on standard error, apart from the command's result."""
    print(printable(message), file=sys.stderr)


def _parse_flags() -> None:
    try:
        stray = FLAGS(sys.argv)[1:]
    except (flags.Error, UnicodeError) as error:
        raise InputError(f"{' '.join(str(error).split()).rstrip('.')}. See --help.") from None
    if stray:
        raise InputError(f'unexpected argument "{stray[0]}". Write flags as --name=value.')


def _help(main: Callable[[], object]) -> str:
    """Returns the command's docstring and its flags: its own first, then the shared ones."""
    lines = [(sys.modules[main.__module__].__doc__ or "").strip(), "", "Flags:"]
    modules = FLAGS.flags_by_module_dict()
    for module in sorted(modules, key=lambda name: name == __name__):
        if not module.startswith("absl"):
            lines += [_flag_help(flag) for flag in dict.fromkeys(modules[module])]
    return "\n".join([*lines, "  --flagfile\n      Read flags from a file, one a line."])


def _flag_help(flag: flags.Flag) -> str:
    default = "" if flag.default in (None, []) else f" (default: {flag.default_unparsed})"
    text = flags.text_wrap(f"{flag.help}{default}", 100, indent=" " * 6)
    return f"  --{'[no]' * flag.boolean}{flag.name}\n{text}"


def _stop(number: int, frame: object) -> NoReturn:
    raise KeyboardInterrupt(number)  # so that a kill cleans up just as Ctrl-C does


def _exit(status: int, message: str) -> NoReturn:
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again as it exits, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    note(message)
    sys.exit(status)
