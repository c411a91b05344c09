"""An executed chapter for each of its readers: as a page for Sphinx, and as a notebook to keep."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode
from pybtex.database import parse_file

from demur.bundled import bundled
from demur.publishing.chapters import FIGURE, FOR_PHONES

SOLUTION = {"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}


def _relink(text: str) -> str:
    """Point links at the staged pages, where chapters are notebooks, with the manual below."""
    return re.sub(r"\]\((\w+)\.md\b", r"](\1.ipynb", text).replace("](../docs/", "](docs/")


def _attach_punctuation(text: str) -> str:
    """Take a bracket or a stop into the maths beside it, or a line could break between the two."""

    def attached(maths: re.Match[str]) -> str:
        before, after = (rf"\text{{{mark}}}" if mark else "" for mark in (maths[1], maths[3]))
        return f"${before}{maths[2]}{after}$"

    return re.sub(r"(\(?)(?<!\$)\$([^$\n]+)\$(?!\$)([).,:;]*)", attached, text)


def _image(path: Path, svg: str, alt: str, screen: str) -> str:
    """Write the file. myst-nb takes one alt text for a whole cell, so this is a directive."""
    path.write_text(svg, encoding="utf-8")
    options = f"alt: {json.dumps(alt, ensure_ascii=False)}\nclass: {screen}"
    return f"```{{image}} {path.name}\n---\n{options}\n---\n```"


def write_page(notebook: NotebookNode, path: Path) -> None:
    """Write the page that Sphinx reads: solutions folded, and figures as files with alt text."""
    page: Any = nbformat.from_dict(notebook)
    for cell in page.cells:
        if cell.cell_type == "markdown":
            cell.source = _attach_punctuation(_relink(cell.source))
        tags = cell.metadata.get("tags", [])
        if "parameters" in tags:
            tags.append("remove-cell")
        if "solution" in tags:
            tags.append("hide-cell")
            cell.metadata.mystnb = SOLUTION
        for number, output in enumerate(cell.get("outputs", [])):
            if sentence := output.get("data", {}).get("text/markdown"):
                output.data["text/markdown"] = _relink(sentence)
            elif wide := FIGURE.search(output.get("data", {}).get("text/html", "")):
                stem, alt = f"{path.stem}-{cell.id}-{number}", output.data["text/plain"]
                drawings = {"wide": unquote(wide[1]), "narrow": output.metadata.pop(FOR_PHONES)}
                images = [
                    _image(path.with_name(f"{stem}-{screen}.svg"), svg, alt, screen)
                    for screen, svg in drawings.items()
                ]
                output.data = {"text/markdown": "\n\n".join(images)}
    nbformat.write(page, path)


@cache
def _authors_and_years() -> dict[str, tuple[str, str]]:
    cited = {}
    for key, entry in parse_file(bundled("book") / "references.bib").entries.items():
        names = [str(one.rich_last_names[-1]) for one in entry.persons["author"]]
        authors = f"{names[0]} et al." if len(names) > 2 else " and ".join(names)
        cited[key] = authors, entry.fields["year"]
    return cited


def plain_markdown(myst: str) -> str:
    """A chapter's prose as JupyterLab can show it, with links that lead to the site's pages."""

    def citation(role: re.Match[str]) -> str:
        return ("{} ({})" if role[1] == "t" else "({}, {})").format(*_authors_and_years()[role[2]])

    def quotation(box: re.Match[str]) -> str:
        return "".join(f"> {line}\n" for line in [f"**{box[1]}**", *box[2].splitlines()])

    text = re.sub(r"\{cite:([tp])\}`(\w+)`", citation, myst)
    text = re.sub(r"\{term\}`(.+?)(?: <.+?>)?`", r"*\1*", text)
    text = re.sub(r"(?ms)^```\{admonition\} (.+?)\n:class: \w+\n(.*?)^```", quotation, text)
    text = text.replace("```{bibliography}\n```", "See [the book's page](references.md).")
    return re.sub(r"\]\((?:\.\./)?([\w/-]+)\.md\b", r"](../\1.html", text)


def write_notebook(notebook: NotebookNode, path: Path) -> None:
    """Write the notebook that is left beside the site, for a reader to change and run again."""
    kept: Any = nbformat.from_dict(notebook)
    for cell in kept.cells:
        if cell.cell_type == "markdown":
            cell.source = plain_markdown(cell.source)
        for output in cell.get("outputs", []):
            output.get("metadata", {}).pop(FOR_PHONES, None)
    nbformat.write(kept, path)
