import json
import os
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur import DemurError
from demur.design.design import Design
from demur.design.term import Form, Training
from demur.model.fitted import FittedModel
from demur.referral.decider import Decider
from demur.referral.export.forms import export
from demur.referral.migration import from_version_1
from demur.referral.model_file import VERSION, load_model, save_model
from demur.rules import Budget, Costs, MaxError, MaxMissed, Straddle
from demur.rules.stored import rule_from_dict
from demur.rules.thresholds import Thresholds
from demur.tables.encoding import Encoder

KEPT = Path(__file__).parent / "kept"
words = st.text(st.characters(codec="utf-8"), min_size=1, max_size=8)
numbers = st.floats(-1e9, 1e9) | st.just(np.nan)


@pytest.fixture
def saved(fitted, tmp_path):
    """A small model file."""
    path = tmp_path / "ward.demur"
    model = fitted.decider_.model
    save_model(replace(fitted.decider_, model=replace(model, draws=model.draws[:4])), path)
    return path


def rewrite(path, name, change):
    with ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with ZipFile(path, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, change(content) if member == name else content)


@given(st.data(), words, st.lists(words, min_size=1, max_size=3), st.sampled_from([None, 0.8]))
def test_any_model_decides_the_same_after_a_round_trip(
    tmp_path_factory, data, name, levels, straddle
):
    cases = st.lists(st.tuples(numbers, st.sampled_from([*levels, None])), min_size=1, max_size=12)
    old, new = (
        pd.DataFrame(data.draw(cases), columns=[f"a{name}", f"b{name}"]).astype(
            {f"b{name}": "category"}
        )
        for _ in range(2)
    )
    encoder = Encoder().fit(old)
    training = Training.of(encoder, encoder.read(old), np.arange(len(old)) % 2, None)
    design = Design.choose(encoder, Form(curves=data.draw(st.booleans())), training)
    model = FittedModel(design, np.random.default_rng(0).normal(size=(8, len(design.names))))
    low, high = sorted(data.draw(st.tuples(st.floats(0, 1), st.floats(0, 1))))
    thresholds = Thresholds(low, high, (name,), straddle)
    before = Decider(model, thresholds, MaxError(0.2), name, positive=name, id_columns=(name,))
    path = tmp_path_factory.getbasetemp() / "round-trip.demur"
    save_model(before, path)
    after = load_model(path)
    pd.testing.assert_frame_equal(after.decide(new), before.decide(new), check_exact=True)
    assert (after.thresholds, after.event, after.id_columns) == (before.thresholds, name, (name,))
    assert after.rule == before.rule


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_kept_file_of_each_version_still_predicts_as_it_did(version, run_demur, tmp_path):
    result = run_demur("predict", KEPT / f"version-{version}.demur", KEPT / "cases.csv")
    now, then = (
        pd.read_csv(BytesIO(result.out.encode())),
        pd.read_csv(KEPT / f"version-{version}.csv"),
    )
    pd.testing.assert_frame_equal(now.iloc[:, :-1], then.iloc[:, :-1], rtol=5e-4)
    in_full = load_model(KEPT / f"version-{version}.demur").decide(pd.read_csv(KEPT / "cases.csv"))
    assert list(in_full["risk"]) == pytest.approx(then["risk"], rel=1e-6 if version == 1 else 5e-4)
    assert export(load_model(KEPT / f"version-{version}.demur"), tmp_path / "a.md").equation.cases


def test_version_1_opens_whole_and_can_be_saved_again(tmp_path):
    old = load_model(KEPT / "version-1.demur")
    assert (old.event, old.target, old.positive) == ("died = yes", "died", "yes")
    assert (old.rule, old.id_columns) == (MaxMissed(), ("patient_id",))
    assert old.promise.startswith("With 90% confidence, at most 10% of all events")
    save_model(old, tmp_path / "again.demur")
    cases = pd.read_csv(KEPT / "cases.csv")
    assert load_model(tmp_path / "again.demur").decide(cases).equals(old.decide(cases))


@pytest.mark.parametrize(
    ("promise", "rule"),
    [
        (
            "With 80% confidence, at most 2.5% of all events are sent away as negative and at most "
            "30% of all non-events are flagged; the rest are referred.",
            MaxMissed(0.025, 0.3, 0.8),
        ),
        (
            "With 95% confidence, at most 7% of the decided cases are wrong.",
            MaxError(0.07, 0.95),
        ),
        (
            "Each case gets its cheapest decision, where a missed event costs 1e+06, a false alarm "
            "2.5 and a review 1, and the reviewer is wrong 5% of the time.",
            Costs(1e6, 2.5, 1, 0.05),
        ),
        (
            "About 20% of cases are referred, those in most doubt around a risk of 10%; no error "
            "rate is promised.",
            Budget(0.2, 0.1),
        ),
        (
            "A case is referred when its 95% credible interval crosses a risk of 30%.",
            Straddle(0.3),
        ),
    ],
)
def test_a_version_1_rule_is_recovered_from_its_sentence(promise, rule):
    with ZipFile(KEPT / "version-1.demur") as archive:
        stored = json.loads(archive.read("demur-model.json"))
    assert rule_from_dict(from_version_1(stored | {"promise": promise})["rule"]) == rule


def leaves(stored, path=()):
    if isinstance(stored, dict | list):
        for name, value in stored.items() if isinstance(stored, dict) else enumerate(stored[:2]):
            yield (*path, name)
            yield from leaves(value, (*path, name))


@pytest.mark.parametrize("damage", [None, "text", [], -1])
def test_a_description_with_any_one_part_wrong_is_refused_or_usable(saved, ward, damage):
    with ZipFile(saved) as archive:
        text = archive.read("demur-model.json")
    refused = 0
    for *path, last in leaves(json.loads(text)):
        part = stored = json.loads(text)
        for name in path:
            part = part[name]
        part[last] = damage
        rewrite(saved, "demur-model.json", lambda _, stored=stored: json.dumps(stored))
        try:
            decided = load_model(saved).decide(ward[:2], explained=True)
        except DemurError:
            refused += 1
        else:
            assert decided["risk"].between(0, 1).all(), (path, last)
    assert refused > 20


def test_a_file_cut_short_anywhere_is_refused(saved):
    whole = saved.read_bytes()
    for length in range(0, len(whole), 23):
        saved.write_bytes(whole[:length])
        with pytest.raises(DemurError, match="damaged"):
            load_model(saved)


def test_a_changed_byte_is_refused_or_changes_nothing(saved):
    whole, original, refused = saved.read_bytes(), load_model(saved), 0
    places = [*range(50), *range(50, len(whole) - 150, 17), *range(len(whole) - 150, len(whole))]
    for place in places:
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 9]) + whole[place + 1 :])
        try:
            loaded = load_model(saved)
        except DemurError:
            refused += 1
        else:
            assert np.array_equal(loaded.draws, original.draws)
            assert loaded.encoder.to_dict() == original.encoder.to_dict()
            assert loaded.thresholds == original.thresholds
    assert refused > len(places) / 2


def test_a_newer_file_says_so(saved):
    rewrite(saved, "demur-model.json", lambda _: json.dumps({"version": VERSION + 1}))
    with pytest.raises(DemurError, match="newer Demur"):
        load_model(saved)


def test_pickled_draws_are_never_unpickled(saved):
    pickled = BytesIO()
    np.save(pickled, load_model(saved).draws.astype(object), allow_pickle=True)
    rewrite(saved, "draws.npy", lambda _: pickled.getvalue())
    with pytest.raises(DemurError, match="damaged"):
        load_model(saved)


def test_an_interrupted_save_leaves_the_old_model_and_no_litter(fitted, saved, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fitted.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_saving_again_keeps_a_link_and_the_files_permissions(fitted, saved):
    link = saved.with_name("current.demur")
    link.symlink_to(saved)
    saved.chmod(0o600)
    fitted.save(link)
    assert link.is_symlink()
    assert saved.stat().st_mode & 0o777 == 0o600
    assert np.array_equal(load_model(saved).draws, fitted.decider_.draws)
