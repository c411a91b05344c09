"""The model file: a zip archive of some JSON and an array of numbers, so it can run no code.

Zip's checksums tell a damaged file from a whole one.
"""

import json
from dataclasses import asdict, fields
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile, ZipInfo

import numpy as np

from demur.design.design import Design
from demur.errors import DemurError
from demur.model.fitted import FittedModel
from demur.referral.decider import Decider
from demur.referral.export.equation import is_sound
from demur.referral.migration import from_version_1
from demur.rules.stored import rule_from_dict, rule_to_dict
from demur.rules.thresholds import Thresholds
from demur.writing import check_output, replacing

VERSION = 2
_DESCRIPTION, _DRAWS = "demur-model.json", "draws.npy"
_PLAIN = [each.name for each in fields(Decider) if each.name not in ("model", "thresholds", "rule")]


def is_model(path: Path) -> bool:
    """Whether the file opens as a model file of any version does, even if it is cut short."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        head = stream.read(30 + len(_DESCRIPTION))
    # A zip archive opens with 30 bytes about its first member, and then that member's name.
    return head.startswith(b"PK") and head[30:] == _DESCRIPTION.encode()


def save_model(decider: Decider, path: str | Path, force: bool | None = False) -> None:
    """Write the file, whole or not at all. The same model always gives the same bytes.

    Without ``force``, it takes the place of nothing but another model.
    """
    check_output(Path(path), is_own=is_model, force=force)
    description = {
        "version": VERSION,
        **{name: getattr(decider, name) for name in _PLAIN},
        "rule": decider.rule and rule_to_dict(decider.rule),
        "thresholds": asdict(decider.thresholds),
        **decider.model.design.to_dict(),
    }
    draws = BytesIO()
    np.save(draws, decider.draws, allow_pickle=False)
    with replacing(Path(path)) as stream, ZipFile(stream, "w") as archive:
        archive.writestr(ZipInfo(_DESCRIPTION), json.dumps(description, indent=1))
        archive.writestr(ZipInfo(_DRAWS), draws.getbuffer())


def load_model(path: str | Path) -> Decider:
    """Read a file that `demur fit` or `ReferralClassifier.save` wrote."""
    path = Path(path)
    if not path.is_file():
        raise DemurError(f"There is no model file {path}. Make one with `demur fit`.")
    if not is_model(path):
        raise DemurError(
            f"{path} is not a Demur model file, or is damaged. Make one with `demur fit`."
        )
    with path.open("rb") as stream:
        try:
            version, decider = _read(stream)
        # Damage can show as any error of zip, zlib, JSON, NumPy or the classes that are rebuilt.
        except Exception as error:
            raise DemurError(
                f"The model file {path} is truncated or damaged. Copy it again, or rerun "
                "`demur fit`."
            ) from error
    if decider is None:
        raise DemurError(
            f"{path} was written by a newer Demur (format version {version}; this one reads up "
            f"to {VERSION}). Upgrade Demur, or rerun `demur fit`."
        )
    return decider


def _read(stream: BinaryIO) -> tuple[int, Decider | None]:
    with ZipFile(stream) as archive:
        stored = json.loads(archive.read(_DESCRIPTION))
        if (version := stored["version"]) > VERSION:
            return version, None
        draws = np.lib.format.read_array(BytesIO(archive.read(_DRAWS)), allow_pickle=False)
    stored = from_version_1(stored) if version == 1 else stored
    decider = Decider(
        FittedModel(Design.from_dict(stored), draws),
        Thresholds(**_with_tuples(stored["thresholds"])),
        stored["rule"] and rule_from_dict(stored["rule"]),
        **_with_tuples({name: stored[name] for name in _PLAIN}),
    )
    _check(decider)
    return version, decider


def _with_tuples(stored: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(it) if isinstance(it, list) else it for name, it in stored.items()}


def _check(decider: Decider) -> None:
    """Use every part once, so that a file whose parts do not agree fails now, and not later."""
    design, draws, cuts = decider.model.design, decider.draws, decider.thresholds
    texts = (decider.event, decider.promise, *decider.cautions, *decider.id_columns)
    if not (
        draws.dtype == float
        and draws.shape[1:] == (len(design.names),)
        and len(draws)
        and np.isfinite(draws).all()
        and np.isfinite(decider.model.contributions(decider.model.typical_case)[0])
        and all(np.isfinite(table).all() for term in design.terms for table in term.tables())
        and 0 <= cuts.low <= cuts.high <= 1
        and (cuts.straddle is None or 0 < cuts.straddle < 1)
        and all(isinstance(text, str) for text in (*texts, *cuts.shortfall))
        and all(code.is_sound() for code in design.encoder.codes_)
        and set(design.encoder.flagged_) <= set(design.encoder.needed_)
        and (not decider.agreement or is_sound(decider.agreement, len(design.names)))
    ):
        raise ValueError("The parts of the file do not agree.")
