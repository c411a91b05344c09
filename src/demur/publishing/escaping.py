"""Users' text, made to show literally in Markdown: in the built site and in JupyterLab alike."""

import html
import re
import string
from collections.abc import Collection
from typing import Any

from demur.words import one_line, spoken

LISTED = 8
_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")


def escape(text: object) -> str:
    """Markdown that renders as ``text``, on one line."""

    def literal(match: re.Match[str]) -> str:
        mark = match.group()
        # JupyterLab looks for maths after it has rendered the Markdown, but not across elements.
        return f"<span>&#{ord(mark)};</span>" if mark in "$\\" else f"\\{mark}"

    return _PUNCTUATION.sub(literal, one_line(text))


def escape_html(text: object) -> str:
    """HTML that renders as ``text``, on one line."""
    return html.escape(one_line(text))


def listing(words: list[str]) -> str:
    """``a, b and c``; a long list ends with how many more there are."""
    if len(words) > LISTED + 1:
        words = [*words[:LISTED], f"{len(words) - LISTED:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or "none"


class _Sentence(string.Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, str):
            return escape(spoken(value) if format_spec == "name" else format(value, format_spec))
        if isinstance(value, Collection) and getattr(value, "shape", None) != ():
            return listing([self.format_field(item, format_spec) for item in value])
        # A number is left bare, so that it can stand inside maths.
        text = format(value, format_spec)
        return text if re.fullmatch(r"[-+]?[\d,]+(\.\d+)?(e[-+]\d+)?%?", text) else escape(text)


def fill(template: str, /, **values: Any) -> str:
    """``template.format(**values)``, where the template is Markdown and the values are not.

    A list becomes ``a, b and c``, and ``{value:name}`` marks the name of a column or a feature.
    """
    return _Sentence().format(template, **values)
