import doctest
import json

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from curlyarrow.apps.api import Workbench
from curlyarrow.curate.assess import assess
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.steps.step import Step
from curlyarrow.curate.vocabulary import Mode
from curlyarrow.train import retrain
from curlyarrow.train.chain.features import featurise, featurise_step
from curlyarrow.train.chain.model import ChainModel
from curlyarrow.train.evaluation import rank_of, top_k_accuracy
from curlyarrow.train.model import Prediction
from curlyarrow.train.presets import Preset, Schedule
from curlyarrow.train.registry import current_models
from support import ROOT, SN2, respelled, run, starter_steps, substitution

steps = st.sampled_from(starter_steps())


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "curlyarrow-demo"
    result = run("demo", "--no-app", "--project", folder)
    assert result.returncode == 0, result.stderr
    return Workbench(folder), result.stdout


def test_the_demo_trains_and_reports_a_model_for_each_mode(trained):
    bench, output = trained
    models = current_models(bench.project.models)
    assert models.keys() == set(Mode) and output.count("top-10") == 3
    card = models["polar"].card
    assert (card["snapshot"]["hash"], card["seed"], card["settings"]["preset"]) == (bench.snapshot().hash, 0, "quick")
    assert card["trained_on"] == len(bench.snapshot().steps().filter(mode="polar", split="train"))


@pytest.mark.parametrize("mode", Mode)
def test_a_saved_model_has_learnt_its_training_steps(trained, mode):
    bench, _ = trained
    texts = bench.snapshot().steps().filter(mode=mode.value, split="train")["step"].to_list()[:60]
    assert top_k_accuracy(current_models(bench.project.models)[mode].load(), texts, lambda done: None)["top3"] > 0.9


@settings(max_examples=60)
@given(steps, st.sampled_from(Mode))
def test_predictions_are_ranked_distinct_and_pass_the_checks(trained, text, mode):
    reactants = Step.parse(text).plain_reactants
    found = trained[0].predict(reactants, 10, mode)
    probabilities = [prediction.probability for prediction in found]
    assert probabilities == sorted(probabilities, reverse=True) and sum(probabilities) < 1.001
    assert len({prediction.products for prediction in found}) == len(found)
    for prediction in found:
        step = Step.parse(prediction.step)
        assert (step.plain_reactants, step.plain_products) == (reactants, prediction.products)
        assert assess(prediction.step).severity != "error"


@given(steps, st.integers())
def test_features_do_not_give_away_maps_hydrogens_or_spelling(text, seed):
    def summary(graph):
        atoms = [row.tobytes() for row in graph.atoms]
        return sorted((atoms[i], atoms[j], int(kind)) for (i, j), kind in np.ndenumerate(graph.relations))

    typed = featurise(Step.parse(f"{Step.parse(text).plain_reactants}>>C").reactant_mol)
    assert summary(featurise_step(respelled(text, seed))) == summary(typed)


def test_the_examples_in_the_python_manual(trained, monkeypatch):
    monkeypatch.chdir(trained[0].project.folder.parent)
    results = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False, encoding="utf-8")
    assert results.attempted and not results.failed


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize("reactants", ["[He]", "[H+]", "[Na+].[Cl-]", "[H][H]", "C", "[K].[O-2]"])
def test_mixtures_with_little_or_nothing_to_do(trained, reactants, mode):
    assert all(assess(found.step).severity != "error" for found in trained[0].predict(reactants, 100, mode))


def test_deuterium_moves_like_hydrogen(trained):
    plain, labelled = (trained[0].predict(f"CC(=O)O{h}.[OH-]", 1)[0] for h in ("", "[2H]"))
    assert labelled.products == "CC(=O)[O-].[2H]O" and labelled.probability == pytest.approx(plain.probability, 1e-3)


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
    assert rows[0]["predictions"][0].keys() == {"products", "step", "probability"} and len(rows[0]["predictions"]) == 2


def test_a_seed_repeats_a_run_and_members_differ():
    graphs, schedule = list(map(featurise_step, starter_steps()[:20])), Schedule(epochs=2, members=2, min_updates=0)
    first, second = (
        ChainModel.train(graphs, Mode.POLAR, schedule, torch.device("cpu"), 7, print).weights() for _ in "ab"
    )
    assert all(torch.equal(first[name], second[name]) for name in first)
    assert not torch.equal(first["0.embed.weight"], first["1.embed.weight"])


@pytest.mark.parametrize("with_val", [True, False])
def test_no_scored_step_is_trained_on(bench, monkeypatch, with_val):
    trained_on, scored = [], []
    monkeypatch.setattr(retrain, "featurise_step", lambda text: trained_on.append(text) or featurise_step(text))
    monkeypatch.setattr(retrain, "top_k_accuracy", lambda model, texts, report: scored.extend(texts))
    monkeypatch.setitem(retrain.SCHEDULES, Preset.QUICK, Schedule(epochs=1, min_updates=0))
    bench.add([substitution(n).replace(">>", ".O>>O.") for n in range(100)], "train")
    bench.add(map(substitution, range(5 * with_val)), "val")
    list(retrain.retrain(bench.create_snapshot("v1"), bench.project.models, retrain.Run(preset=Preset.QUICK), print))
    assert scored and len(trained_on) > 150
    assert {assess(text).key for text in scored}.isdisjoint(assess(text).key for text in trained_on)


def test_a_prediction_may_leave_stereo_open_but_not_contradict_it():
    recorded = Step.parse("[H-:1].CC[C:2](C)=[O:3]>>CC[C@@:2]([H:1])(C)[O-:3] 1=2;2,3=3")
    wrong = Step.parse(str(recorded).replace("@@", "@")).plain_products
    assert rank_of(recorded, [Prediction(wrong, "", 0.5), Prediction("CCC(C)[O-]", "", 0.4)]) == 2


def test_too_few_steps_and_a_missing_device_are_clear_errors(bench):
    bench.add(SN2)
    with pytest.raises(CurlyarrowError, match="under 10 training steps"):
        list(retrain.retrain(bench.create_snapshot("v1"), bench.project.models, retrain.Run(), print))
    with pytest.raises(CurlyarrowError, match="leave out --device"):
        retrain.Run(device="abacus")
