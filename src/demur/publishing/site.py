"""Build a folder of pages into a site, with Jupyter Book."""

import html
import re
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from demur.bundled import bundled
from demur.errors import DemurError
from demur.words import one_line

# The smaller bundles fetch parts of themselves when a formula needs them.
MATHJAX = "tex-svg-full.js"
# The theme leaves the title of this one page unescaped.
SEARCH_PAGE = """{% extends "!search.html" %}
{% block htmltitle %}<title>Search &#8212; {{ docstitle|e }}</title>{% endblock %}
"""
UNUSED = shutil.ignore_patterns("*.map", "*.po", "*.mo", "locales", "objects.inv", ".buildinfo")


def stage(source: Path, contents: dict[str, Any], title: str = "Demur") -> None:
    """Put beside the pages what they need: contents, configuration, styles and references."""
    configuration = yaml.safe_load(bundled("_config.yml").read_text(encoding="utf-8"))
    configuration["title"] = title = one_line(title)
    # The theme escapes the title for the browser's tab, but not for the sidebar.
    configuration["sphinx"]["config"]["html_theme_options"]["logo"] = {"text": html.escape(title)}
    for name, content in (("_config.yml", configuration), ("_toc.yml", contents)):
        (source / name).write_text(yaml.safe_dump(content), encoding="utf-8")
    (source / "_templates").mkdir()
    (source / "_templates" / "search.html").write_text(SEARCH_PAGE, encoding="utf-8")
    shutil.copy(bundled("book") / "references.bib", source)
    shutil.copytree(bundled("book") / "_static", source / "_static")
    mathjax = files("sphinx-mathjax-offline") / "static" / "mathjax" / MATHJAX
    # Jupyter Book would add a script in the staged _static to every page, and so load it twice.
    (extra := source / "_mathjax" / "_static").mkdir(parents=True)
    (extra / MATHJAX).write_bytes(mathjax.read_bytes())


def build(source: Path, builder: str = "html") -> Path:
    """Run Jupyter Book on a staged folder, with warnings as errors, and return the site."""
    command = [sys.executable, "-P", "-c", "from jupyter_book.cli.main import main; main()"]
    options = ["build", ".", "--builder", builder, "--warningiserror", "--keep-going", "--quiet"]
    done = subprocess.run([*command, *options], cwd=source, capture_output=True, text=True)
    if done.returncode:
        warnings = re.sub(r"\x1b\[[\d;]*m", "", done.stderr).strip()[:3000]
        raise DemurError(f"Jupyter Book could not build the pages:\n{warnings}")
    return source / "_build" / builder


def publish(source: Path, root: str, folder: Path) -> None:
    """Build a staged folder into ``folder``, whose ``index.html`` is then the ``root`` page."""
    shutil.copytree(build(source), folder, ignore=UNUSED, dirs_exist_ok=True)
    (folder / "index.html").write_bytes((folder / f"{root}.html").read_bytes())
