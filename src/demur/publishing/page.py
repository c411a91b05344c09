"""What a chapter calls: a function to begin, and others to show sentences, tables and figures."""

import ast
import html
import io
import logging
import warnings
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote

import pandas as pd
from IPython import get_ipython
from IPython.display import display
from matplotlib.collections import Collection
from matplotlib.figure import Figure

from demur.errors import DemurError
from demur.plots.theme import use_theme
from demur.publishing.escaping import fill
from demur.words import count, one_line

if TYPE_CHECKING:
    from demur.evaluation.study import Study

__all__ = ["announce", "begin", "count", "say", "show_figure", "show_table"]

type Format = str | Callable[[Any], str]

MOST_VECTOR_MARKS = 400


def begin(data: object, target: object, positive: object, seed: int) -> "Study":
    """Check the chapter's parameters, set the theme, and open the study of ``data``."""
    from demur.evaluation.study import open_study

    if shell := get_ipython():
        check_parameters(shell.user_ns["In"])
    use_theme()
    # pooch imports tqdm, which in a kernel asks for widgets that no chapter uses.
    warnings.filterwarnings("ignore", message="IProgress not found")
    for library in ("pymc", "pytensor", "arviz", "matplotlib"):
        logging.getLogger(library).setLevel(logging.ERROR)
    # papermill turns `-p positive 1` into a number.
    return open_study(str(data), str(target), str(positive), int(seed))


def check_parameters(cells: list[str]) -> None:
    """Refuse a name that papermill injected and the cell of defaults before it does not set.

    papermill only warns of one, so a misspelt ``data`` would give a report on the default table.
    """

    def names(source: str) -> list[str]:
        statements = ast.parse(source).body
        return [ast.unparse(s.targets[0]) for s in statements if isinstance(s, ast.Assign)]

    for defaults, injected in pairwise(cells):
        if injected.startswith("# Parameters\n"):
            known = names(defaults)
            if unknown := [name for name in names(injected) if name not in known]:
                raise DemurError(
                    f"unknown parameter {', '.join(unknown)}; this chapter takes {', '.join(known)}"
                )


def say(template: str, /, **values: Any) -> None:
    """Show a computed sentence. The template is Markdown; the values show literally."""
    display({"text/markdown": fill(template, **values)}, raw=True)


def announce(headline: str, text: str, tone: Literal["success", "warning", "danger"]) -> None:
    """Show a verdict in a coloured box, whose classes JupyterLab knows too. Its text is plain."""
    paragraphs = f"<p><strong>{_html(headline)}</strong></p>\n<p>{_html(text)}</p>"
    _show_html(f'<div class="alert alert-{tone}">{paragraphs}</div>')


def show_table(
    frame: pd.DataFrame,
    caption: str,
    formats: Format | Mapping[Any, Format] = "{:,.3f}",
    *,
    index: bool | None = None,
) -> None:
    """Show every row of a table under a caption. All of its text shows literally.

    ``formats`` is a format string or function for the floats, or a mapping from column to one.
    The index is shown unless it merely counts the rows.
    """
    if index is None:
        index = frame.index.names != [None] or not pd.api.types.is_integer_dtype(frame.index)

    def text(value: Any, column: Any) -> str:
        chosen = formats.get(column) if isinstance(formats, Mapping) else None
        if isinstance(value, str):
            return value
        if pd.isna(value):
            return "–"
        if chosen is None and pd.api.types.is_bool(value):
            return "yes" if value else "no"
        if chosen is None and pd.api.types.is_float(value):
            chosen = "{:,.3f}" if isinstance(formats, Mapping) else formats
        chosen = chosen or ("{:,}" if pd.api.types.is_integer(value) else "{}")
        return chosen(value) if callable(chosen) else chosen.format(value)

    columns = [[text(value, name) for value in values] for name, values in frame.items()]
    headings = [" ".join(map(str, n)) if isinstance(n, tuple) else n for n in frame.columns]
    stubs = frame.index.nlevels if index else 0
    columns[:0] = [list(map(str, frame.index.get_level_values(level))) for level in range(stubs)]
    headings[:0] = [name or "" for name in frame.index.names[:stubs]]
    # Figures line up on the right; words on the left.
    kinds = [
        "figures" if all(cell[:1] in "0123456789-+−–<>[(" for cell in column) else "words"
        for column in columns
    ]
    kinds[:stubs] = ["words"] * stubs

    def row(cells: Any, heads: int) -> str:
        tags = ["th"] * heads + ["td"] * (len(kinds) - heads)
        return "".join(
            f'<{tag} class="{kind}">{_html(cell)}</{tag}>'
            for tag, kind, cell in zip(tags, kinds, cells, strict=True)
        )

    body = "\n".join(f"<tr>{row(cells, stubs)}</tr>" for cells in zip(*columns, strict=True))
    _show_html(
        f'<p class="table-caption">{_html(caption)}</p>\n<div class="scroller"><table>\n'
        f"<thead><tr>{row(headings, len(kinds))}</tr></thead>\n"
        f"<tbody>\n{body}\n</tbody></table></div>"
    )


def show_figure(figure: Figure, caption: str, alt: str) -> None:
    """Show a figure above its caption; ``alt`` describes it to a reader who cannot see it."""
    for marks in figure.findobj(Collection):
        if max(len(marks.get_paths()), len(marks.get_offsets())) > MOST_VECTOR_MARKS:  # type: ignore[arg-type]
            marks.set_rasterized(True)
    svg = io.StringIO()
    figure.savefig(
        svg, format="svg", dpi=160, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    if figure.canvas.manager:
        from matplotlib import pyplot

        pyplot.close(figure)
    # JupyterLab hides a bare SVG until the notebook is trusted, but shows one inside an <img>.
    source = f"data:image/svg+xml,{quote(svg.getvalue(), safe=' =:/;,()')}"
    image = f'<img src="{source}" alt="{_html(alt)}">'
    display({"text/html": image, "text/plain": one_line(alt)}, raw=True)
    _show_html(f'<p class="figure-caption">{_html(caption)}</p>')


def _html(text: object) -> str:
    return html.escape(one_line(text))


def _show_html(markup: str) -> None:
    display({"text/html": f'<div class="demur mathjax_ignore">{markup}</div>'}, raw=True)
