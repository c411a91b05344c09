"""How nbval compares outputs with stored ones: words exactly, numbers closely.

Another processor rounds differently, which now and then changes a draw, and so
a last digit.
"""

import os
import re

import pytest
from nbval.plugin import IPyNbCell

from demur.publishing.chapters import FIGURE
from demur.publishing.kernel import ONE_THREAD

# Not the digits in a name or an entity. `say` escapes punctuation.
NUMBER = re.compile(
    r"(?<![\w#])((?:\\?[-+−])?\d+(?:\\?,\d{3})*(?:\\?\.\d+)?%?)"
)


def close(stored: str, computed: str) -> bool:
    """A rounded figure may be one out in its last digit, and a count 1%."""
    texts = [
        re.sub(r"[\\,%]", "", text).replace("−", "-")
        for text in (stored, computed)
    ]
    first, second = map(float, texts)
    if "." in stored or "%" in stored:
        return abs(first - second) < 1.5 * 10.0 ** -len(
            texts[0].partition(".")[2]
        )
    return abs(first - second) <= 0.01 * abs(first)


def agree(stored: str, computed: str, numbers_vary: bool = False) -> bool:
    first, second = NUMBER.split(stored), NUMBER.split(computed)
    same_words = first[::2] == second[::2]
    return same_words and (
        numbers_vary or all(map(close, first[1::2], second[1::2]))
    )


def tolerant(numbers_vary: bool):
    """A filter after which an output has no figure, and compares by `agree`."""

    class Output(str):
        def __ne__(self, other):  # nbval asks whether stored != computed.
            return not agree(self, other, numbers_vary)

    return lambda text: Output(FIGURE.sub("", text))


def pytest_itemcollected(item):
    if isinstance(item, IPyNbCell):
        item.sanitize = tolerant(
            "numbers-vary" in item.cell.metadata.get("tags", [])
        )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    """Start kernels as a build does: one cache, and by default one thread."""
    with pytest.MonkeyPatch.context() as patch:
        if isinstance(item, IPyNbCell):
            cache = item.config._tmp_path_factory.getbasetemp() / "chapters"
            cache.mkdir(exist_ok=True)
            for name, value in {
                **{name: os.environ.get(name, 1) for name in ONE_THREAD},
                "DEMUR_OFFLINE": "1",
                "DEMUR_CACHE": cache,
            }.items():
                patch.setenv(name, str(value))
        return (yield)


@pytest.fixture(name="agree")
def agree_fixture():
    return agree
