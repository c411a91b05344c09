"""Where the files that ship with Demur are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def bundled(name: str) -> Path:
    """The path of ``data``, ``book``, ``docs`` or a YAML file, in the wheel or in the checkout."""
    installed = PACKAGE / "_bundled"
    return (installed if installed.is_dir() else PACKAGE.parents[1]) / name
