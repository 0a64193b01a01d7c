"""The package has no import cycle, even through an import inside a function or for type checking."""

import ast
from graphlib import TopologicalSorter

import pytest
from support.paths import ROOT

MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "fairness_card").rglob("*.py")
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


@pytest.mark.slow
def test_the_modules_can_be_put_in_order():
    graph = {name: MODULES.keys() & imported_by(path) for name, path in MODULES.items()}
    order = list(TopologicalSorter(graph).static_order())  # a cycle raises, and is named
    assert order.index("fairness_card.tables.read") < order.index("fairness_card.audit")
