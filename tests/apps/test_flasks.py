"""A flask typed with names and later additions, through the commands and Python."""

import pytest

from curlyarrow.apps.api import InvalidError, Workbench, assess
from curlyarrow.curate.steps.step import Step
from curlyarrow.train.model import about_inertness
from support import rows_of, run

KETONE, METHYLATED = "O=C1CCCCC1", "CC1CCCCC1=O"


@pytest.fixture
def bench(tmp_path):
    return Workbench(tmp_path, required=False)


def test_predict_reads_each_name_back_once_and_answers_every_line(tmp_path):
    (tmp_path / "in.txt").write_text("AcCl, NaOMe, CO\nAcCl + THFF\nAcCl, NaOMe, 1,4-dioxane\n")
    result = run("predict", "--input", "in.txt", "--top", "1", cwd=tmp_path)
    assert result.stdout.splitlines()[:2] == ["AcCl = CC(=O)Cl", "NaOMe = [Na+].C[O-]"]
    assert (result.stdout.count("NaOMe = "), result.stdout.count("Probability")) == (1, 2)
    assert "CO is read as SMILES, for methanol" in result.stdout
    assert "in.txt:2: 'THFF' is neither valid SMILES nor a known name. Did you mean THF?" in result.stderr


def test_a_later_addition_meets_what_the_earlier_stage_made(bench):
    steps = bench.predict("BnOH, NaH, THF", 3, then="MeI")
    assert {"[O-]Cc1ccccc1", "CI"} <= set(Step.parse(steps[0].step).plain_reactants.split("."))
    assert any("COCc1ccccc1" in step.products.split(".") for step in steps)
    with pytest.raises(InvalidError, match="'MeJ'"):
        bench.predict(KETONE, then=["LDA", "MeJ"])


def test_a_later_addition_is_in_no_earlier_step_of_an_explanation(bench):
    found = bench.explain(f"{KETONE}, LDA, THF >> {METHYLATED}", then=["MeI", "water"]).explanation
    flasks = [set(step.plain_reactants.split(".")) for step in found.steps]
    assert [("CI" in flask, "O" in flask, "C1CCOC1" in flask) for flask in flasks] == [
        (False, False, True),
        (True, False, True),
    ]
    assert not any(assess(str(step)).findings for step in found.steps)


@pytest.mark.parametrize(
    ("name", "text"),
    [("in.txt", "# two\nBnOH, NaH, 1,4-dioxane >> BnOMe\nPhOH, sodium hydride, DMF>>anisole\n"),
     ("in.txt", "OCc1ccccc1.NaH>>BnOMe\nOc1ccccc1.[H-]>>anisole\n"),
     ("in.csv", 'id,reaction\n1,"BnOH, NaH, 1,4-dioxane >> BnOMe"\n2,"PhOH, sodium hydride, DMF>>anisole"\n')],
)  # fmt: skip
def test_a_file_of_reactions_may_have_names_on_both_sides(bench, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    results = list(bench.explain_file(tmp_path / name, then="MeI"))
    assert [result.message or result.explanation.product for result in results] == ["COCc1ccccc1", "COc1ccccc1"]


def test_explain_reads_names_back_beside_its_json(tmp_path):
    result = run("explain", "PhBr, Pd(PPh3)4, K2CO3>>PhPh", "--then", "PhB(OH)2", "--json", cwd=tmp_path)
    (row,) = rows_of(result)
    assert row["template"].startswith("Suzuki")
    assert "Pd(PPh3)4 acts as [Pd]" in result.stderr


def test_what_a_flask_lacks_is_called_by_its_name():
    assert about_inertness(0.9, "O=C([O-])[O-].[K+].[K+].[Pd]").endswith("also have K2CO3 and Pd.")
