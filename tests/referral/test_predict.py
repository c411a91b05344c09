import csv
import json
import subprocess
import sys
from functools import partial
from io import StringIO
from zipfile import ZipFile

import pandas as pd
import pytest

from demur.cli import main
from demur.tables.files.reading import stream_sheet


@pytest.fixture(scope="module")
def home(tmp_path_factory, ward):
    """A folder with the table, its card and a model."""
    folder = tmp_path_factory.mktemp("wärd {0}")
    ward.to_csv(folder / "ward.csv", index=False)
    (folder / "ward.yml").write_text("file: ward.csv\ntarget: died\n")
    assert main(["fit", str(folder / "ward.yml"), "--out", str(folder / "model")]) == 0
    return folder


@pytest.fixture
def predict(run_demur, home, tmp_path):
    def run(cases, *options, **form):
        cases.to_csv(tmp_path / "new.csv", index=False, quoting=csv.QUOTE_ALL, **form)
        return run_demur("predict", home / "model", tmp_path / "new.csv", *options)

    return run


def rows_of(result):
    return list(csv.reader(StringIO(result.out, newline="")))


def test_a_new_process_predicts_identically_without_the_heavy_libraries(
    fitted, ward, home, tmp_path
):
    fitted.save(tmp_path / "model")
    script = "import sys, demur.cli; demur.cli.main(); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", script, "predict", tmp_path / "model", home / "ward.csv"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    written = pd.read_csv(StringIO(result.stdout))
    expected = pd.concat([ward["patient_id"], fitted.decide(ward)], axis=1)
    pd.testing.assert_frame_equal(written, expected, rtol=5e-4)
    heavy = {"pymc", "arviz", "matplotlib", "seaborn", "numba", "sklearn", "scipy.stats"}
    assert not heavy & set(result.stderr.split())


def test_the_model_file_holds_no_id_note_or_path_and_does_not_list_rows(home, ward):
    with ZipFile(home / "model") as archive:
        assert archive.namelist() == ["demur-model.json", "draws.npy"]
        text = archive.read("demur-model.json").decode()
    for private in (*ward["patient_id"], "night team", "ward.csv", home.parent.name):
        assert private not in text
    stored = json.loads(text)["encoder"]["codes"]
    assert all(len(code["counts"]) <= 15 for code in stored)


def test_ids_come_out_as_typed_and_never_as_formulas(predict, ward):
    plain = ["007", "1e3", "-5", "+3.50", "NA", "", "a,b", 'say "x"', "two\nlines", "é 中"]
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=A1", "-5\n=A1"]
    cases = ward[: len(plain + formulas)].assign(patient_id=plain + formulas)
    header, *rows = rows_of(predict(cases))
    assert header == ["patient_id", "risk", "risk_low", "risk_high", "decision", "reason"]
    assert [row[0] for row in rows] == plain + [f"'{formula}" for formula in formulas]
    assert all(float(row[2]) <= float(row[1]) <= float(row[3]) for row in rows)


def test_a_columns_name_is_no_formula_in_the_header_or_in_a_reason(run_demur, ward, tmp_path):
    table, model = tmp_path / "table.csv", tmp_path / "model"
    renamed = ward.rename(columns={"patient_id": "=who", "age": "@age", "note": "risk"})
    renamed.to_csv(table, index=False)
    run_demur("fit", table, "--target", "died", "--id", "=who", "--id", "risk", "--out", model)
    renamed.assign(**{"@age": "old"}).to_csv(table, index=False)
    header, first, *_ = rows_of(run_demur("predict", model, table))
    assert header[:3] == ["'=who", "risk (id)", "risk"]
    assert first[-1].startswith("'@age")


def test_an_id_that_training_never_had_is_copied_too(predict, ward):
    cases = ward[:2].rename(columns={"patient_id": "MRN"})
    assert [row[0] for row in rows_of(predict(cases))] == ["MRN", *cases["MRN"]]


def test_every_row_gets_one_row_however_bad(predict, ward):
    cases = ward[:5].astype(object)
    cases.loc[0, "age"], cases.loc[1, "unit"], cases.loc[2, "lactate"] = "old", "attic", 1e308
    cases.loc[4, ["note", "age", "lactate", "unit", "died"]] = None
    _, *rows = rows_of(predict(cases))
    assert [row[0] for row in rows] == list(cases["patient_id"])
    for row, column in ((0, "age"), (1, "unit"), (2, "lactate"), (4, "age")):
        assert rows[row][-2] == "refer"
        assert column in rows[row][-1]
        assert 0 <= float(rows[row][1]) <= 1
    assert len(rows_of(predict(cases[:0]))) == 1


def test_a_resaved_file_gets_the_same_output(predict, ward):
    resaved = ward.rename(columns={"age": " AGE"}).assign(unit=ward["unit"].str.upper())
    assert predict(resaved, sep=";", decimal=",", encoding="utf-16").out == predict(ward).out != ""


def test_the_chunk_size_changes_nothing(predict, ward, monkeypatch):
    whole = predict(ward)
    monkeypatch.setattr("demur.commands.predict.stream_sheet", partial(stream_sheet, rows=17))
    assert predict(ward) == whole
    assert len(rows_of(whole)) == 1 + len(ward)


def test_lines_that_were_passed_over_are_told(run_demur, home, tmp_path):
    table = (home / "ward.csv").read_text()
    (tmp_path / "new.csv").write_text(f"Ward list\n{table}Total,,300\n")
    result = run_demur("predict", home / "model", tmp_path / "new.csv")
    assert "above the table" in result.err
    assert "below the table" in result.err


def test_a_missing_column_is_named_and_the_old_output_is_kept(predict, ward, tmp_path):
    predict(ward, "--out", tmp_path / "out.csv")
    yesterday = (tmp_path / "out.csv").read_text()
    result = predict(ward.drop(columns="lactate"), "--out", tmp_path / "out.csv")
    assert result.status == 1
    assert "'lactate'" in result.err
    assert (tmp_path / "out.csv").read_text() == yesterday


def test_columns_known_by_their_place_may_not_shift(run_demur, ward, tmp_path):
    table, model = tmp_path / "table.csv", tmp_path / "model"
    ward[["age", "lactate", "died"]].to_csv(table, header=False, index=False)
    run_demur("fit", table, "--no-header", "--target", "3", "--out", model)
    ward[["age", "lactate"]].to_csv(table, header=False, index=False)
    assert len(rows_of(run_demur("predict", model, table, "--no-header"))) == 1 + len(ward)
    ward[["age", "lactate", "died"]].to_csv(table, header=False)
    assert "in its place" in run_demur("predict", model, table, "--no-header").err


@pytest.mark.parametrize("link", [None, "symlink_to", "hardlink_to"])
@pytest.mark.parametrize(
    ("command", "victim"),
    [("fit", "ward.csv"), ("fit", "ward.yml")]
    + [("predict", name) for name in ("ward.csv", "ward.yml", "model")],
)
def test_no_input_is_overwritten(run_demur, home, tmp_path, command, victim, link):
    before, out = (home / victim).read_bytes(), tmp_path / "out" if link else home / victim
    if link:
        getattr(out, link)(home / victim)
    model = [home / "model"] * (command == "predict")
    result = run_demur(command, *model, home / "ward.yml", "--out", out)
    assert (result.status, (home / victim).read_bytes()) == (1, before)
    assert "is an input" in result.err


def test_only_its_own_earlier_output_is_replaced(predict, ward, tmp_path):
    out = tmp_path / "out.csv"
    for options in ([], ["--explain"], []):
        assert predict(ward[:3], "--out", out, *options).status == 0
    with_outcomes = pd.read_csv(out).assign(died=1).to_csv(index=False).encode()
    for precious in (with_outcomes, ward.to_csv().encode(), b"PK\x03\x04 a workbook"):
        out.write_bytes(precious)
        result = predict(ward[:3], "--out", out)
        assert (result.status, out.read_bytes()) == (1, precious)
        assert "--force" in result.err
    assert predict(ward[:3], "--out", out, "--force").status == 0
    assert len(pd.read_csv(out)) == 3


def test_risks_have_four_significant_digits(predict, ward):
    risks = [float(row[1]) for row in rows_of(predict(ward))[1:]]
    assert all(0 < risk < 1 and (risk > 0.999 or risk == float(f"{risk:.4g}")) for risk in risks)


def test_with_no_id_a_skipped_row_brings_row_numbers(run_demur, home, tmp_path):
    header, case = "age,lactate,unit\n", "60,1.0,day\n"
    (tmp_path / "new.csv").write_text(header + case + ",,\n" + case)
    skipped = rows_of(run_demur("predict", home / "model", tmp_path / "new.csv"))
    assert [row[0] for row in skipped] == ["row", "1", "3"]
    (tmp_path / "new.csv").write_text(header + case + case + ",,\n")
    assert rows_of(run_demur("predict", home / "model", tmp_path / "new.csv"))[0][0] == "risk"


def test_a_fault_of_the_whole_file_shows_in_every_chunk(predict, ward, monkeypatch):
    monkeypatch.setattr("demur.commands.predict.stream_sheet", partial(stream_sheet, rows=3))
    result = predict(ward[:30].assign(age=ward["age"] * 2.2))
    assert {(row[-2], row[-1][:26]) for row in rows_of(result)[1:]} == {
        ("refer", "age may be in another unit")
    }
    assert "Caution: age may be in another unit" in result.err


def test_explanations_add_up_as_they_are_printed(predict, ward):
    table = pd.read_csv(StringIO(predict(ward, "--explain").out))
    effects = table.filter(like="effect: ")
    assert list(table.columns[6:10]) == ["base", "effect: age", "effect: lactate", "effect: unit"]
    assert (table["base"] + effects.sum(axis=1) - table["log_odds"]).abs().max() < 1e-9
    oldest = ward["age"].idxmax()
    assert table["why"][oldest].startswith(f"age = {ward['age'][oldest]:g} raises the risk")
