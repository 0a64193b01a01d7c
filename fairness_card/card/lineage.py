"""Which tables each table of a card rests on, through `from` and `join`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from fairness_card.card.cycles import order_and_cycles
from fairness_card.card.model import Card
from fairness_card.card.read_design import repeats
from fairness_card.card.views import TableEntry
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip, suggest

MAX_USES = 200  # in one table, once the tables that it rests on are written out


@dataclass(frozen=True)
class TableGraph:
    entries: Mapping[str, TableEntry]  # those with no error, each after those that it uses
    problems: tuple[Problem, ...] = ()

    def sources(self, name: str) -> list[str]:
        """The tables that one is made from, directly or not."""
        own = self.entries[name].sources if name in self.entries else ()
        return list(dict.fromkeys(each for source in own for each in (*self.sources(source), source)))

    def uses(self, name: str) -> list[str]:
        """The same, with those that it or they join."""
        return self.with_uses(self.entries[name].uses if name in self.entries else ())

    def with_uses(self, names: Iterable[str]) -> list[str]:
        """These tables and all that they use, each once and after those that it uses."""
        return list(dict.fromkeys(each for name in names for each in (*self.uses(name), name)))


def table_graph(card: Card) -> TableGraph:
    views = {name: entry.view for name, entry in card.tables.items() if entry.view is not None}
    if not any(view.uses for view in views.values()):
        return TableGraph(views)
    problems = [problem for name, view in views.items() for problem in _unknown(name, view, card)]
    order, cycles = order_and_cycles({name: view.uses for name, view in views.items()})
    for loop in cycles:
        message = f"the table {loop[0]} is made from itself: {clip(' → '.join(loop))}"
        problems.append(
            Problem("cycle", ("tables", loop[0]), message, "give one of them a path", on_key=True)
        )
    sizes: dict[str, int] = {}
    for name in (name for name in order if name in views and all(used in sizes for used in views[name].uses)):
        size = 1 + len(views[name].steps) + sum(sizes[used] for used in views[name].uses)
        if size > MAX_USES:
            message = f"{name} rests on more than {MAX_USES} tables and steps"
            hint = "read several files as one table, with {NAME} in its path"
            problems.append(Problem("card-too-large", ("tables", name), message, hint, on_key=True))
        elif not any(problem.at[1] == name for problem in problems):
            sizes[name] = size
    return TableGraph({name: views[name] for name in sizes}, tuple(problems))


def _unknown(name: str, view: TableEntry, card: Card) -> Iterator[Problem]:
    at = ("tables", name)
    named: list[tuple[str, Pointer]] = [(source, (*at, "from", i)) for i, source in enumerate(view.sources)]
    yield from repeats("the table", named)
    named += [(s.join.table, (*at, "steps", i, "join", "table")) for i, s in enumerate(view.steps) if s.join]
    for table, place in named:
        if table not in card.tables:
            yield Problem(
                "reference-unknown",
                place,
                f"there is no table {clip(table)}",
                suggest(table, card.tables, "tables"),
            )
