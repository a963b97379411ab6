import ast
import graphlib
from pathlib import Path

import dstc5_slu

PACKAGE = Path(dstc5_slu.__file__).parent
FILES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else node.module for name in names)


def test_imports_run_one_way_and_never_into_a_command():
    graph = {name: set(imported_by(path)) & FILES.keys() for name, path in FILES.items()}
    graphlib.TopologicalSorter(graph).prepare()  # raises on a cycle
    commands = {name for name, path in FILES.items() if b'"__main__"' in path.read_bytes()}
    assert len(commands) == 7
    assert not commands & set().union(*graph.values())
