"""Writes the benchmark's tables and plots."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Row = dict[str, str | float]
Rows = list[Row]


@dataclass(frozen=True)
class Target:
    column: str
    bound: float
    is_most: bool = False
    rows: str = ""  # A pattern for the first cells of the rows that it applies to.
    where: str = ""  # Those rows, in words.

    def verdict(self, rows: Rows) -> str:
        own = (row for row in rows if re.search(self.rows, _name(row)))
        figures = {_name(row): float(row[self.column]) for row in own}
        sign = -1 if self.is_most else 1
        # A figure that is not a number misses too.
        missed = [name for name, it in figures.items() if not sign * it >= sign * self.bound]
        listed = ", ".join(f"{name} ({_cell(figures[name])})" for name in missed)
        outcome = f"**missed** by {listed}" if missed else "met" if figures else "not measured"
        limit = f"at {'most' if self.is_most else 'least'} {self.bound:g}"
        return f"- {self.column}, {limit}{self.where and ' '}{self.where}: {outcome}."


def _name(row: Row) -> str:
    return str(next(iter(row.values())))


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return value
    size = abs(value)
    return f"{value:,.{0 if size >= 100 else 1 if size >= 10 else 2 if size >= 1 else 3}f}"


def table(rows: Rows, targets: Sequence[Target] = ()) -> str:
    """Below it stands whether each target is met."""
    columns = list(rows[0])
    lines = [columns, ["---"] * len(columns)]
    lines += [[_cell(row.get(column, "")) for column in columns] for row in rows]
    cells = "\n".join("| " + " | ".join(line) + " |" for line in lines)
    return "\n".join([cells, "", *(target.verdict(rows) for target in targets)]).rstrip()


def plot(rows: Rows, columns: list[str], path: Path) -> None:
    """Ratios, as bars that start at 1 on a log scale."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import NullFormatter

    figure = Figure(figsize=(7, 1 + 0.45 * len(rows)), layout="constrained")
    axes = figure.subplots()
    height = 0.8 / len(columns)
    for number, column in enumerate(columns):
        ratios = [float(row[column]) for row in rows]
        places = [place + number * height for place in range(len(rows))]
        bars = axes.barh(places, [ratio - 1 for ratio in ratios], height, left=1, label=column)
        axes.bar_label(bars, [f"{_cell(ratio)}×" for ratio in ratios], padding=3, fontsize=8)
    middle = 0.4 - height / 2
    axes.set_yticks([place + middle for place in range(len(rows))], list(map(_name, rows)))
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.use_sticky_edges = False
    axes.margins(x=0.12)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=len(columns), frameon=False)
    figure.savefig(path, dpi=110)


def fill_in(page: Path, name: str, text: str) -> None:
    """Replaces what stands between `<!-- name -->` and `<!-- end -->`."""
    start, end = f"<!-- {name} -->\n", "<!-- end -->"
    before, rest = page.read_text("utf-8").split(start)
    page.write_text(f"{before}{start}{text}\n{rest[rest.index(end) :]}", "utf-8")
