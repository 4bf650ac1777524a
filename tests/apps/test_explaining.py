import pickle

import pytest

from curlyarrow.apps.api import Workbench, assess
from curlyarrow.curate.checks.species import default_rules
from curlyarrow.curate.errors import InvalidError, NotFoundError
from curlyarrow.curate.explain.language import mechanism_templates
from curlyarrow.curate.generation.mechanisms import sample_template
from curlyarrow.curate.steps.step import Step
from support import SN2, rows_of, run, run_in_new_process, wait_for

SUZUKI = "Brc1ccccc1.OB(O)c1ccncc1>O[Na].O>c1ccccc1-c1ccncc1"
AMIDE = "CC(=O)Cl.NCc1ccccc1.CCN(CC)CC.Cl>>CC(=O)NCc1ccccc1"


@pytest.fixture
def bench(tmp_path):
    return Workbench.create(tmp_path / "lab", "ana")


def test_the_command_answers_every_line_in_order_with_no_project(tmp_path):
    (tmp_path / "in.txt").write_text(f"{SUZUKI}\nCC>>CCC\nC(>>C\n[CH3:1][Br:2].[OH-:3]>>[CH3:1][OH:3]\n")
    rows = rows_of(run_in_new_process("explain", "--input", "in.txt", "--json", cwd=tmp_path))
    assert [(row["line"], len(row["steps"]), row["added"]) for row in rows] == [
        (1, 4, ["[Pd]"]),
        (2, 0, []),
        (3, 0, []),
        (4, 1, []),
    ]
    assert "No mechanism" in rows[1]["message"]
    assert "not valid SMILES" in rows[2]["message"]
    assert not any(assess(step).findings for row in rows for step in row["steps"])


def test_reactions_are_explained_alike_in_worker_processes(bench, tmp_path):
    reactions = [f"CC(=O)Cl.N{'C' * n}>>CC(=O)N{'C' * n}" for n in range(1, 25)]
    (tmp_path / "in.txt").write_text("\n".join(reactions))
    assert [found.explanation for found in bench.explain_file(tmp_path / "in.txt")] == [
        bench.explain(reaction).explanation for reaction in reactions
    ]


def test_a_step_whose_atoms_have_been_read_can_go_to_another_process():
    step = Step.parse(SN2)
    assert step.reactant_atoms and pickle.loads(pickle.dumps(step)).reactant_atoms.keys() == step.reactant_atoms.keys()


def test_the_plain_output_is_a_file_of_steps(bench, tmp_path):
    (tmp_path / "steps.txt").write_text(run("explain", AMIDE, cwd=tmp_path).stdout)
    assert bench.import_file(tmp_path / "steps.txt").added == 4


def test_a_faulty_reaction_is_told_from_one_with_no_mechanism(bench):
    with pytest.raises(InvalidError, match="write the flask"):
        bench.explain("CCO")
    with pytest.raises(NotFoundError, match="No mechanism"):
        bench.explain("CC>>CCC")


def test_an_explanation_is_added_once_as_a_mechanism_that_waits_for_review(bench):
    result = bench.explain(AMIDE)
    assert [bench.add_explanations([result]).added for _ in range(2)] == [4, 0]
    (mechanism,) = bench.mechanisms()
    assert (mechanism.name, len(mechanism.steps)) == ("acylation by an acyl halide: CC(=O)NCc1ccccc1", 4)
    assert not mechanism.findings
    assert len(bench.steps(code="model-made")) == 4
    assert bench.steps(curated=True).is_empty()


def test_stored_overall_reactions_are_explained_in_the_background(bench):
    with pytest.raises(NotFoundError, match="no overall reaction"):
        bench.submit_explaining()
    bench.add([f"{reaction} overall" for reaction in (SUZUKI, AMIDE, "CCCC>O>CCCCO")])
    bench.submit_explaining()
    wait_for(lambda: bench.jobs()[0].state not in ("queued", "running"))
    assert bench.jobs()[0].outcome == "Explained 2 of 3 overall reactions."
    assert bench.explain_stored().explained == 2
    assert len(bench.mechanisms()) == 2


def test_generated_mechanisms_are_whole_distinct_and_repeatable(bench):
    place = [template.name for template in mechanism_templates()].index("Wittig reaction")
    sample = sample_template(place, 4, 0, default_rules())
    assert sample.rows == sample_template(place, 4, 0, default_rules()).rows
    bench.add_generated({"Wittig reaction": sample})
    mechanisms = bench.mechanisms()
    assert [(len(mechanism.steps), list(mechanism.findings)) for mechanism in mechanisms] == [(3, [])] * 4
