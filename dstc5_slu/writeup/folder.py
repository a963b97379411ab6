"""Writes the write-up's files into the output directory."""

import contextlib
import json
from pathlib import Path

from dstc5_slu import files
from dstc5_slu.errors import InputError
from dstc5_slu.pages import charts, html
from dstc5_slu.reproduction import cache
from dstc5_slu.reproduction.plan import Plan
from dstc5_slu.reproduction.results import Results
from dstc5_slu.writeup import figures, latex, markdown
from dstc5_slu.writeup.document import PLOT
from dstc5_slu.writeup.plot import history_panels
from dstc5_slu.writeup.sections import write_up

PAGE = "index.html"
_NAMES = (PAGE, "results.md", "results.tex", "results.json", f"{PLOT}.svg", f"{PLOT}.png")


def check_output_dir(output_dir: Path, inputs: files.Inputs) -> None:
    """Raises unless a study may be written here. It replaces only an earlier study's files."""
    files.check_creatable(output_dir / cache.FOLDER / PAGE)
    for path in (output_dir / name for name in _NAMES):
        files.check_writable(path, inputs)
        if path.exists() and not (output_dir / cache.FOLDER).is_dir():
            raise InputError(f"{path}: exists and is not a study's. Choose another --output_dir.")


def write_study(output_dir: Path, plan: Plan, speakers: list[Results]) -> None:
    contents = _contents(plan, speakers)
    # Every file is staged before any takes its name, so a full disk leaves the earlier set whole.
    with contextlib.ExitStack() as staged:
        for name, content in contents.items():
            file = staged.enter_context(files.atomic_file(output_dir / name))
            file.buffer.write(content)
            file.flush()
    for name in set(_NAMES) - set(contents):
        (output_dir / name).unlink(missing_ok=True)  # an earlier study's plot


def _contents(plan: Plan, speakers: list[Results]) -> dict[str, bytes]:
    document, panels = write_up(plan, speakers), history_panels(speakers, plan.split)
    plots = {f"{PLOT}.{kind}": charts.draw(panels, kind) for kind in ("svg", "png") if panels}
    plot = charts.data_url(plots.get(f"{PLOT}.svg", b""))
    texts = {
        PAGE: html.render("dstc5_slu.writeup", "study.html", document=document, plot=plot),
        "results.md": markdown.render(document),
        "results.tex": latex.render(document),
        "results.json": json.dumps(figures.records(plan, speakers), indent=2) + "\n",
    }
    return plots | {name: text.encode() for name, text in texts.items()}
