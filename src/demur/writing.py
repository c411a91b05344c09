"""Writing a file so that nothing is lost: whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from demur.errors import DemurError


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot be written, or that is one of ``inputs`` under any name."""
    if path.is_dir():
        raise DemurError(f"{path} is a folder. Name a file to write.")
    if not path.parent.is_dir():
        raise DemurError(f"There is no folder {path.parent}. Make it, or write somewhere else.")
    if path.is_file() and any(each.is_file() and path.samefile(each) for each in inputs):
        raise DemurError(f"{path} is an input of this command. Choose another --out.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose contents take the place of ``path`` only if the block ends without error."""
    if path.exists() and not path.is_file():
        # A pipe or a device holds nothing to lose, and must stay what it is.
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    with TemporaryDirectory(prefix=".demur-", dir=path.parent) as folder:
        draft = Path(folder) / path.name
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
