import doctest
import json

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from curlyarrow.curate.assess import assess
from curlyarrow.curate.checks.findings import PLAUSIBILITY_CODES
from curlyarrow.curate.checks.plausibility.judge import implausibilities, penalty
from curlyarrow.curate.checks.species import default_rules
from curlyarrow.curate.molecules.smiles import plain_smiles, read_smiles
from curlyarrow.curate.steps.arrows import parse_arrows
from curlyarrow.curate.steps.moves import Move, Place
from curlyarrow.curate.steps.step import Step
from curlyarrow.curate.vocabulary import ELEMENTARY_MODES, Mode
from curlyarrow.train.chain.batches import GraphSet
from curlyarrow.train.chain.beam import search
from curlyarrow.train.chain.examples import step_graph
from curlyarrow.train.chain.intermediates import Intermediates, step_links
from curlyarrow.train.chain.network import ChainNetwork, Shape
from curlyarrow.train.evaluation.matching import rank_of
from curlyarrow.train.mechanistic.features import featurise
from curlyarrow.train.mechanistic.graph import PathKind, SitePath
from curlyarrow.train.mechanistic.model import pooled
from curlyarrow.train.mechanistic.outcomes import products_of
from curlyarrow.train.model import Focus
from curlyarrow.train.prediction import Predictor, score
from curlyarrow.train.registry import builtin_model, current_models
from support import MISSING_ARROW, ROOT, SN2, respelled, rows_of, run, run_in_new_process, starter_steps

steps = st.sampled_from(starter_steps())


def test_the_built_in_model_needs_no_project(tmp_path):
    (tmp_path / "in.txt").write_text("CC(=O)Cl.C[O-]\nCCCCCC.O\n[Br].C=CC\nC1=CCC=C1.O=C1OC(=O)C=C1")
    acylation, inert, radical, ring = rows_of(
        run_in_new_process("predict", "--input", "in.txt", "--json", cwd=tmp_path)
    )
    assert acylation["predictions"][0]["products"] == "COC(C)([O-])Cl"
    assert acylation["no_reaction"] < 0.2 < 0.8 < inert["no_reaction"]
    assert [assess(row["predictions"][0]["step"]).mode for row in (radical, ring)] == ["radical", "pericyclic"]
    assert sum(file.stat().st_size for file in builtin_model().folder.iterdir()) < 15e6


def test_a_mode_limits_the_steps_and_a_salt_may_be_written_bonded():
    (radical,) = Predictor(None).predict(["CBr.[OH-]"], 5, Mode.RADICAL)
    assert {assess(found.step).mode for found in radical.predictions} == {"radical"}
    ions, bonded = Predictor(None).predict(["CI.CC[O-].[Na+]", "CI.CCO[Na]"], 1)
    assert ions.predictions[0].products == bonded.predictions[0].products == "CCOC.[I-].[Na+]"


@settings(max_examples=60)
@given(steps, st.sampled_from(ELEMENTARY_MODES))
def test_predictions_are_ranked_distinct_and_pass_the_checks(trained, text, mode):
    reactants = Step.parse(text).plain_reactants
    found = trained[0].predict(reactants, 10, mode)
    assert found or mode != assess(text).mode
    probabilities = [prediction.probability for prediction in found]
    assert probabilities == sorted(probabilities, reverse=True) and sum(probabilities) < 1.001
    assert len({prediction.products for prediction in found}) == len(found)
    for prediction in found:
        step = Step.parse(prediction.step)
        assert (step.plain_reactants, step.plain_products) == (reactants, prediction.products)
        result = assess(prediction.step)
        assert result.severity != "error" and set(prediction.findings) <= set(result.findings)
        assert {finding for finding in result.findings if finding.code in PLAUSIBILITY_CODES} <= set(
            prediction.findings
        )


@given(steps, st.integers())
def test_features_do_not_give_away_maps_hydrogens_or_spelling(text, seed):
    def summary(graph):
        atoms = [row.tobytes() for row in graph.atoms]
        return sorted((atoms[i], atoms[j], int(kind)) for (i, j), kind in np.ndenumerate(graph.relations))

    typed = featurise(Step.parse(f"{Step.parse(text).plain_reactants}>>C").reactant_mol)
    assert summary(step_graph(respelled(text, seed))) == summary(typed)


def test_the_examples_in_the_python_manual(trained, monkeypatch):
    monkeypatch.chdir(trained[0].project.folder.parent)
    results = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False, encoding="utf-8")
    assert results.attempted and not results.failed


@pytest.mark.parametrize("mode", ELEMENTARY_MODES)
@pytest.mark.parametrize("reactants", ["[He]", "[H+]", "[Na+].[Cl-]", "[H][H]", "C", "[K].[O-2]"])
def test_mixtures_with_little_or_nothing_to_do(trained, reactants, mode):
    found = trained[0].predict(reactants, 100, mode)
    assert all(assess(each.step).severity != "error" for each in found)
    assert found or reactants != "[H][H]"


@pytest.mark.parametrize(
    "reactants",
    [
        "C[C@H](Br)CC.[OH-].C/C=C/C",
        "[2H]C([2H])C=O.[H-].[Na+]",
        "[H][H].[Pd].C=C",
        "[H+].CC=C.O.O",
        "C1CC2CCC1C2=O.[BH4-].c1ccc2[nH]ccc2c1",
        "CC(=O)Cl.CO.Cl.[OH-]",
    ],
)
def test_a_step_of_some_molecules_is_spelled_and_judged_in_its_whole_mixture(reactants):
    predictor = Predictor(None)
    (forecast,) = predictor.model("polar").forecast([predictor.read(reactants)], 30)
    assert len(forecast.proposals) >= 5
    for proposal in forecast.proposals:
        step = Step.parse(proposal.step)
        assert step.plain_reactants == predictor.read(reactants)
        assert step.plain_products == plain_smiles(step.outcome) == proposal.products
        assert proposal.how.outcome.judgement.penalty == pytest.approx(penalty(step))
        assert proposal.findings(default_rules()) == implausibilities(step, default_rules())


def test_a_focused_forecast_is_surer_of_the_same_step():
    model = Predictor(None).model("polar")
    (wide,), (focused,) = (model.forecast(["CC(=O)Cl.C[O-]"], 10, None, focus) for focus in (Focus(), Focus(0.005, 1)))
    assert wide.proposals[0].products == focused.proposals[0].products
    assert wide.proposals[0].probability < focused.proposals[0].probability
    assert len(focused.proposals) < len(wide.proposals)


def test_a_step_that_gives_the_reactants_back_is_no_reaction():
    mixture = "BrCc1ccccc1.[Br-]"
    substitution = SitePath((16, 2, 0), PathKind.MAKES_FIRST)
    assert pooled(mixture, [(substitution, 0.5)], 10) == ([], 0.5)
    (forecast,) = Predictor(None).model("polar").forecast([mixture], 10)
    assert forecast.no_reaction > 0.5
    assert forecast.no_reaction + sum(found.probability for found in forecast.proposals) == pytest.approx(1)


def test_deuterium_moves_like_hydrogen(trained):
    plain, labelled = (trained[0].predict(f"CC(=O)O{h}.[OH-]", 1)[0] for h in ("", "[2H]"))
    assert labelled.products == "CC(=O)[O-].[2H]O" and labelled.probability == pytest.approx(plain.probability, 0.1)


def test_the_command_answers_every_line_in_order(trained, tmp_path):
    (tmp_path / "in.txt").write_text(f"CC(=O)O.[OH-]\n\nC(\n[Cl].CC\nC(C)(C)(C)(C)C\n{SN2}\n[He]")
    result = run(
        "predict", "--input", tmp_path / "in.txt", "--top", 2, "--json", "--project", trained[0].project.folder
    )
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(row["line"], row["mode"], bool(row["error"])) for row in rows] == [
        (1, "polar", False),
        (3, None, True),
        (4, "radical", False),
        (5, None, True),
        (6, "polar", False),
        (7, "polar", False),
    ]
    assert rows[0]["predictions"][0].keys() == {"products", "step", "probability", "findings"}
    assert len(rows[0]["predictions"]) == 2


def test_a_prediction_may_leave_stereo_open_but_not_contradict_it():
    recorded = Step.parse("[H-:1].CC[C:2](C)=[O:3]>>CC[C@@:2]([H:1])(C)[O-:3] 1=2;2,3=3")
    wrong = Step.parse(str(recorded).replace("@@", "@")).plain_products
    assert rank_of(recorded, [wrong, "CCC(C)[O-]"]) == 2


@given(steps)
@settings(max_examples=25)
def test_a_probability_depends_on_neither_company_nor_the_number_asked_for(trained, text):
    model, mixture = current_models(trained[0].project.models)["polar"].load(), Step.parse(text).mixture
    alone, among = model.propose([mixture], 2)[0], model.propose(["C" * 30, mixture, "O.O", "CO", "N"], 10)[1]
    assert alone and [p.probability for p in alone] == pytest.approx([p.probability for p in among[:2]], abs=2e-3)


def test_score_answers_every_line_and_prefers_the_recorded_step(trained, tmp_path):
    poor = "[OH-:1].[H:2][CH2:3]CBr>>[OH:1][H:2].[CH2-:3]CBr 1=2;2,3=3"
    lines = ["CC(=O)O.[OH-]>>CC(=O)[O-].O", poor, MISSING_ARROW, "C(>>C 1=2", "CC=O>[Pt]>CCO overall"]
    (tmp_path / "in.txt").write_text("\n".join(lines))
    result = run("score", tmp_path / "in.txt", "--json", "--project", trained[0].project.folder)
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["line"] for row in rows] == [1, 2, 3, 4, 5]
    assert rows[0]["probability"] > 0.3 > rows[1]["probability"] > 0 and rows[1]["instead"]["step"]
    assert [row["probability"] for row in rows[2:]] == [0, None, None] and all(row["error"] for row in rows[2:])


def test_a_sound_step_is_never_scored_as_impossible(trained):
    absurd = "[CH3:1][CH2:2][CH2:3][CH2:4][CH2:5][CH3:6].CC(=O)Cl.[OH-]"
    step = Step.from_arrows(absurd, parse_arrows("1,2=2,3;3,4=4,5;5,6=6"))
    (found,) = score(Predictor(trained[0].project.models).model("polar"), [str(step)])
    assert 0 < found.probability < 1e-3


def test_an_unseen_element_is_pointed_out(trained):
    usual, odd = Predictor(trained[0].project.models).predict(["CCBr.[OH-]", "C[Po]C.BrBr"])
    assert not usual.cautions and "Po" in odd.cautions[0]


def test_an_intermediate_counts_only_if_a_step_takes_it_further():
    addition = "[OH-:1].C[C:2](=[O:3])Cl>>C[C:2]([OH:1])([O-:3])Cl 1=2;2,3=3"
    onward, back = (
        f"CC([O-])(O)Cl>>{products} 1=2".replace("CC([O-])", "C[C:2]([O-:1])")
        for products in ("CC(=O)O.[Cl-]", "CC(=O)Cl.[OH-]")
    )
    sides = Step.parse(addition).plain_reactants, Step.parse(addition).plain_products
    assert [Intermediates(step_links(text).pairs.tolist()).carry_on(*sides) for text in (onward, back)] == [True, False]


@pytest.mark.parametrize(("members", "directions"), [(1, 1), (3, 2)])
def test_the_beam_weighs_paths_as_training_does(members, directions):
    torch.manual_seed(0)
    networks = [ChainNetwork(Shape(16, 1, directions=directions)).eval() for _ in range(members)]
    batch = GraphSet(list(map(step_graph, starter_steps()[:4])), torch.device("cpu")).batch(torch.arange(4))
    found = search(networks, batch, 6, 5, list(PathKind), also_recorded=True)
    found = [each.paths for each in found]
    for place in range(6):
        paths = torch.tensor([own[place][0] for own in found])
        expected = torch.stack([(-network(batch._replace(paths=paths))).exp() for network in networks]).mean(0)
        assert [own[place][1] for own in found] == pytest.approx(expected.tolist(), rel=1e-3)


def test_a_wild_network_still_feels_its_mistakes():
    """Only a move that the masks forbid is left out of the loss, never one that is merely very unlikely."""
    torch.manual_seed(0)
    network = ChainNetwork(Shape()).eval()
    network.to_keys.weight.data *= 1e8
    batch = GraphSet(list(map(step_graph, starter_steps()[:8])), torch.device("cpu")).batch(torch.arange(8))
    assert network(batch).min() > 1e4


def test_a_product_that_cannot_be_read_back_is_not_proposed():
    oxide = read_smiles("[O-][n+]1ccccc1")
    assert products_of(Move.along(oxide, [Place(1), Place(0)], True, False)) is None
    ionised = products_of(Move.along(read_smiles("Brc1ccccc1"), [Place(1), Place(0)], True, False))
    assert ionised.smiles == "[Br-].[c+]1ccccc1"
