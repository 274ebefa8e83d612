"""Shows findings in a terminal, and as one page that needs no other file."""

import base64
import io
from pathlib import Path

import jinja2
import rich.box
import rich.table
from rich.console import Console

from keyobj_search.evaluation.findings import Curves, Findings, Scatter
from keyobj_search.text import printable

PAGE_NAME = "report.html"
MARKERS = "osD^v<>PX*h"


def print_tables(findings: Findings) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 120
    console.print(printable(findings.title), style="bold")
    for note in findings.notes:
        console.print(printable(note), soft_wrap=True)
    for table in (table for section in findings.sections for table in section.tables):
        grid = rich.table.Table(
            box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
        )
        for column, name in enumerate(table.header):
            grid.add_column(name, justify="right" if column else "left", overflow="fold")
        for row in table.rows:
            grid.add_row(*map(printable, row))
        console.print(f"\n{table.title}", style="bold")
        console.print(grid)
        console.print(table.note, style="dim")


def write(findings: Findings, folder: Path) -> Path:
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    pages.filters |= {"base64": lambda data: base64.b64encode(data).decode(), "svg": _svg}
    path = folder / PAGE_NAME
    path.write_text(
        pages.get_template(PAGE_NAME).render(findings=findings), encoding="utf-8", errors="replace"
    )
    return path


def _svg(plot: Curves | Scatter) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure((6.4, 3.6) if isinstance(plot, Curves) else (3.1, 3.3), layout="constrained")
    axes = figure.subplots()
    axes.set_title(plot.title, fontsize=10)
    if isinstance(plot, Curves):
        for (name, recalls), marker in zip(plot.recalls.items(), MARKERS, strict=False):
            axes.plot(plot.xs, recalls, marker=marker, markersize=4, linewidth=1.2, label=name)
        axes.set(xlabel=plot.x_label, ylabel="Average recall", ylim=(-0.02, 1.02))
        axes.set_xscale("log" if plot.log_x else "linear")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
        figure.legend(loc="outside right center", fontsize=8, frameon=False)
    else:
        x, y = plot.points.T
        inliers, outliers = plot.picked[~plot.stray], plot.picked[plot.stray]
        axes.scatter(x, y, s=2, color="#8fa8c4", linewidths=0)
        axes.scatter(x[inliers], y[inliers], s=30, facecolors="none", edgecolors="black")
        axes.scatter(x[outliers], y[outliers], s=30, color="#d9480f", marker="x")
        axes.set(xticks=[], yticks=[], aspect="equal")
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})
    return drawing.getvalue()
