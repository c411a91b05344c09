"""The model file: a zip archive of some JSON and an array of numbers, so it can run no code.

Zip's checksums tell a damaged file from a whole one.
"""

import json
from dataclasses import asdict
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np

from demur.errors import DemurError
from demur.referral.decider import Decider
from demur.rules.thresholds import Thresholds
from demur.tables.encoding import Encoder
from demur.writing import check_output, replacing

VERSION = 1
_DESCRIPTION, _DRAWS = "demur-model.json", "draws.npy"


def is_model(path: Path) -> bool:
    """Whether the file opens as a model file of any version does, even if it is cut short."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        head = stream.read(30 + len(_DESCRIPTION))
    # A zip archive opens with 30 bytes about its first member, and then that member's name.
    return head.startswith(b"PK") and head[30:] == _DESCRIPTION.encode()


def check_replaceable(path: Path) -> None:
    """Refuse to put a model in the place of anything but a model."""
    check_output(path)
    if path.is_file() and path.stat().st_size and not is_model(path):
        raise DemurError(f"{path} is there already and is not a model. Choose another name.")


def save_model(decider: Decider, path: str | Path) -> None:
    """Write the file, whole or not at all. The same model always gives the same bytes."""
    check_replaceable(Path(path))
    description = {
        "version": VERSION,
        "event": decider.event,
        "promise": decider.promise,
        "thresholds": asdict(decider.thresholds),
        "id_columns": decider.id_columns,
        "widths": decider.widths,
        "encoder": decider.encoder.to_dict(),
    }
    draws = BytesIO()
    np.save(draws, decider.draws, allow_pickle=False)
    with replacing(Path(path)) as stream, ZipFile(stream, "w") as archive:
        archive.writestr(ZipInfo(_DESCRIPTION), json.dumps(description, indent=1))
        archive.writestr(ZipInfo(_DRAWS), draws.getvalue())


def load_model(path: str | Path) -> Decider:
    """Read a file that `demur fit` or `ReferralClassifier.save` wrote."""
    path = Path(path)
    if not path.is_file():
        raise DemurError(f"There is no model file {path}. Make one with `demur fit`.")
    if not is_model(path):
        raise DemurError(
            f"{path} is not a Demur model file, or is damaged. Make one with `demur fit`."
        )
    try:
        with ZipFile(path) as archive:
            return _read(archive, path)
    except DemurError:
        raise
    # Damage to the archive's own headers can look like encryption, or an unknown compression.
    except (BadZipFile, EOFError, LookupError, OSError, RuntimeError, TypeError, ValueError):
        raise DemurError(
            f"The model file {path} is truncated or damaged. Copy it again, or rerun `demur fit`."
        ) from None


def _read(archive: ZipFile, path: Path) -> Decider:
    stored = json.loads(archive.read(_DESCRIPTION))
    if stored["version"] > VERSION:
        raise DemurError(
            f"{path} was written by a newer Demur (format version {stored['version']}; this one "
            f"reads up to {VERSION}). Upgrade Demur, or rerun `demur fit`."
        )
    encoder, cuts = Encoder.from_dict(stored["encoder"]), stored["thresholds"]
    draws = np.lib.format.read_array(BytesIO(archive.read(_DRAWS)), allow_pickle=False)
    if not (
        draws.shape[1:] == (1 + len(encoder.feature_names_),)
        and len(draws)
        and np.isfinite(draws).all()
        and 0 <= cuts["low"] <= cuts["high"] <= 1
    ):
        raise ValueError("The parts of the file do not agree.")
    return Decider(
        encoder=encoder,
        draws=draws,
        thresholds=Thresholds(**cuts | {"shortfall": tuple(cuts["shortfall"])}),
        event=stored["event"],
        promise=stored["promise"],
        id_columns=tuple(stored["id_columns"]),
        widths=tuple(stored["widths"]),
    )
