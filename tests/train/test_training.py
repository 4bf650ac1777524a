import os
import socket
import subprocess
import sys
from functools import partial

import polars as pl
import pytest
import torch
from torch import nn

from curlyarrow.curate.assess import assess
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.vocabulary import Mode
from curlyarrow.train import cache, registry
from curlyarrow.train.chain.averaging import averaged
from curlyarrow.train.chain.calibration import Calibration
from curlyarrow.train.chain.examples import step_graph
from curlyarrow.train.chain.model import ChainModel
from curlyarrow.train.data_split import split_off_stopping, training_steps
from curlyarrow.train.evaluation.results import evaluate_steps, figures
from curlyarrow.train.families import change_key
from curlyarrow.train.fitting.loop import Fitter
from curlyarrow.train.mechanistic.graph import packed
from curlyarrow.train.mechanistic.sites import with_labels
from curlyarrow.train.model import TrainingSet
from curlyarrow.train.presets import Preset, Run, Schedule, Without
from curlyarrow.train.suspects import find_suspects, read_suspects
from support import SN2, rows_of, run, substitution, train

train_afresh = partial(train, start="scratch")  # which is quicker than fine-tuning


@pytest.fixture
def small(bench, schedule):
    schedule("chain", 6, batch_size=8)
    bench.add(map(substitution, range(14)), "train")
    bench.add(map(substitution, range(14, 18)), "val")
    bench.create_snapshot("v1")
    return bench


@pytest.fixture(autouse=True)
def brief_rehearsal(monkeypatch):
    monkeypatch.setattr("curlyarrow.train.chain.model._REHEARSED_PER_STEP", 1)


def weights(evaluation):
    return torch.cat([tensor.flatten() for tensor in evaluation.model.networks.state_dict().values()])


def test_a_run_that_is_cut_off_resumes_to_the_same_weights(small, schedule, monkeypatch):
    schedule("chain", 6, members=2, batch_size=8)
    whole = train(small, seed=7)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # nor does it matter how many processes there are
    shares = []

    def stop(stage, done):
        if stage.startswith("Training") and done > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(small, stop, seed=7)
    resumed = train(small, lambda stage, done: stage.startswith("Training") and shares.append(done), seed=7)
    assert shares == [2 / 3, 1] and torch.equal(weights(whole), weights(resumed))
    assert len({str(curve) for curve in whole.saved.card["curves"]["chain"]}) == 2
    assert not [path for path in (small.project.cache / "runs").iterdir() if path.is_dir()]


def test_a_brief_fine_tuning_gives_one_network_with_its_parents_calibration(small, schedule, monkeypatch):
    schedule("chain", 3, members=2, batch_size=8)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    tuned, parent = train(small).model, registry.builtin_model().load("cpu")
    assert len(tuned.networks) == 1 and not torch.equal(tuned.networks[0].embed.weight, parent.networks[0].embed.weight)
    assert Calibration.of(tuned.architecture) == Calibration.of(parent.architecture) != Calibration()


def test_averaged_weights_lie_between_the_members_and_their_parent():
    parent, *members = networks = [nn.Linear(1, 1) for _ in range(3)]
    for network, weight in zip(networks, (0, 1, 3), strict=True):
        nn.init.constant_(network.weight, weight)
    assert averaged(members, parent).weight.item() == pytest.approx(1.6) and members[0].weight.item() == 1


def test_after_an_edit_only_that_step_is_featurised(small, monkeypatch):
    train_afresh(small)
    small.add(substitution(40), "train")
    small.create_snapshot("v2")
    redone, packed = set(), cache._packed
    monkeypatch.setattr(cache, "_packed", lambda featurise, step: redone.add(step) or packed(featurise, step))
    train_afresh(small)
    assert {text.split("\t")[0] for text in redone} == {substitution(40)}


class Noise:
    """Labels that can only be memorised, so training on makes the early-stopping examples worse."""

    device, sizes = torch.device("cpu"), torch.ones(60)
    inputs = torch.randn(60, 50, generator=torch.Generator().manual_seed(0))
    labels = torch.cat((inputs[:30, 0] > 0, inputs[30:, 0] < 0)).float()

    def batch(self, rows):
        return self.inputs[rows], self.labels[rows]


class Guess(nn.Linear):
    def forward(self, batch):
        return nn.functional.binary_cross_entropy_with_logits(
            super().forward(batch[0])[:, 0], batch[1], reduction="none"
        )


def test_training_stops_early_and_keeps_the_best_round(tmp_path):
    fitter = Fitter(Schedule(epochs=2500, learning_rate=0.01), Noise.device, 0, tmp_path, print)
    (network,) = fitter.fit("guess", partial(Guess, 50, 1), Noise(), stopping=30)
    (curve,) = fitter.curves["guess"]
    best = min(curve, key=lambda point: point.stopping_miss)
    assert curve[-1].updates < 2500 and best != curve[-1]
    assert network(Noise().batch(torch.arange(30, 60))).mean().item() == pytest.approx(best.stopping_loss, 1e-4)


@pytest.mark.parametrize("with_val", [True, False])
@pytest.mark.parametrize("without", [None, Without.SPECTATORS])
def test_no_scored_or_stopping_step_is_trained_on(bench, monkeypatch, schedule, with_val, without):
    given, learn = [], ChainModel.train.__func__
    monkeypatch.setattr(ChainModel, "train", classmethod(lambda cls, data: given.append(data) or learn(cls, data)))
    monkeypatch.setattr("curlyarrow.train.data_split._FEWEST_STOPPING", 1)
    schedule("chain", 3)
    bench.add([substitution(n).replace(">>", ".O>>O.") for n in range(100)], "train")
    bench.add(map(substitution, range(5 * with_val)), "val")
    bench.create_snapshot("v1")
    found, (data,) = train_afresh(bench, without=without), given
    taught = {assess(text).key for text in data.steps} | {assess(text).core_key for text in data.also_bare}
    assert data.stopping and len(found.results) and len(taught) > 70
    assert taught.isdisjoint(found.results["key"]) and taught.isdisjoint(
        assess(text).core_key for text in data.stopping
    )
    assert not (without and found.saved.card["promoted"])


def test_automatic_splits_leave_steps_to_stop_by(bench):
    bench.add(map(substitution, range(300)))
    steps = bench.create_snapshot("v1").steps().filter(split="train")
    fitted, stopping = split_off_stopping(steps, 0.03)
    assert 25 <= len(stopping) <= 40 and len(fitted) + len(stopping) == len(steps)


def test_a_step_is_known_again_whatever_its_stereo_and_spectators():
    key = change_key("C[C@H](Br)CC.[OH-]", "C[C@@H](O)CC.[Br-]")
    assert key == change_key("CCC(C)Br.O.[OH-]", "CCC(C)O.O.[Br-]") == -change_key("CCC(C)O.[Br-]", "CCC(C)Br.[OH-]")
    assert abs(key) != abs(change_key("CCCCBr.[OH-]", "CCCCO.[Br-]"))


@pytest.mark.parametrize("has_record", [True, False])
def test_a_training_step_is_in_no_headline_figure(small, has_record):
    made = train_afresh(small)
    if not has_record:  # as models of format 2 were first saved
        del made.model.tables["seen"]
    steps = small.snapshot().steps().with_columns(family_key=pl.lit("keys of another release"))
    found = figures(evaluate_steps(made.model, steps, training_steps(made.saved, small.project.snapshots), print))
    assert found["trained_on"]["steps"] >= 14 and found["steps"] == 18 - found["trained_on"]["steps"] > 0


def test_a_cancelled_run_changes_no_model(small):
    def cancel(stage, done):
        if stage == "Saving":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_afresh(small, cancel)
    assert [model.name for model in small.models()] == ["builtin"]


def test_a_worse_model_is_saved_but_not_current_until_promoted(demo, schedule):
    root, project = demo.project.models, ("--project", demo.project.folder)
    before = registry.current_models(root)["polar"].name
    schedule("chain", 3)
    worse = train(demo, mode=Mode.POLAR, start="scratch")
    comparison = worse.saved.card["comparison"]
    assert comparison["with"] == before == "builtin" and comparison["top1"] < comparison["top1_before"]
    assert {row["name"]: row["current"] for row in rows_of(run("models", "--json", *project))}[
        worse.saved.name
    ] is False
    with pytest.raises(registry.StaleModelError):
        registry.promote(root, worse.saved.name, seen_current="another")
    assert run("models", *project, "promote", worse.saved.name).returncode == 0
    assert registry.current_models(root)["polar"].name == worse.saved.name
    with pytest.raises(registry.StaleModelError):
        registry.roll_back(root, "chain", "polar", seen_current=before)
    assert before in run("models", "rollback", *project).stdout
    assert registry.current_models(root)["polar"].name == before
    with pytest.raises(CurlyarrowError, match="No earlier polar chain"):
        registry.roll_back(root, "chain", "polar")
    report = (worse.saved.folder / "report.html").read_text()
    assert all(part in report for part in ("Calibration", "Learning curves", "Heavy atoms", "editor?start=", "<svg"))


def test_evaluating_a_file_counts_every_row_but_those_trained_on(small, tmp_path):
    bench = small
    bench.promote(train_afresh(bench).saved.name)
    seen = bench.snapshot().steps().filter(mode="polar", split="train")["step"][:3]
    (tmp_path / "exam.txt").write_text("\n".join([*seen, substitution(99), "C(>>C 1=2"]))
    options = "--report", tmp_path / "report.html", "--json", "--project", bench.project.folder
    (found,) = rows_of(run("evaluate", tmp_path / "exam.txt", *options))
    assert (found["steps"], found["trained_on"]["steps"]) == (2, 3) and found["recovered"] <= 0.5
    assert "exam.txt" in (tmp_path / "report.html").read_text()


def test_an_empty_split_is_named_as_the_cause(demo):
    demo.create_snapshot("v1")
    options = "--split", "train", "--mode", "overall", "--project", demo.project.folder
    assert "nothing to score in the train split of v1" in run("evaluate", "v1", *options).stderr


def test_the_figures_of_known_results():
    results = pl.DataFrame(
        {
            "rank": [1, 2, 1, None],
            "any_rank": [1, 1, 1, None],
            "confidence": [0.9, 0.9, 0.5, 0.1],
            "leak": [True] + [False] * 3,
        }
    ).with_columns(
        proposed=2,
        seen=False,
        **dict.fromkeys(("site_rank", "probability", "seconds", "tanimoto", "invalid", "cross_entropy")),
    )
    found = figures(results)
    assert (found["top1"], found["top3"], found["any_outcome"]["top1"], found["proposed"]) == (0.5, 0.75, 0.75, 8)
    assert (found["leak_free"]["top1"], found["calibration_error"]) == pytest.approx((1 / 3, (0.8 + 0.5 + 0.1) / 4))


def test_a_planted_step_heads_the_suspects_until_it_is_judged(bench, schedule):
    schedule("chain", 30)
    planted = "[OH-:1].[H:2][CH2:3]CCCBr>>[OH:1][H:2].[CH2-:3]CCCBr 1=2;2,3=3"
    bench.add([*map(substitution, range(30)), planted], "train")
    project = bench.project
    find_suspects(bench.create_snapshot("v1"), project.models, project.cache, Run(preset=Preset.QUICK), print)
    first = read_suspects(project.models).row(0, named=True)
    assert first["step"] == planted and assess(first["instead"]).reaction_type == "substitution"
    bench.reject(first["id"])
    assert first["id"] not in bench.suspects()["id"] and len(read_suspects(project.models)) == 31


def test_fine_tuning_learns_a_labs_chemistry_and_keeps_the_rest(bench, schedule):
    def thiol(number):
        return substitution(number).replace("[OH-:1]", "[SH-:1].[OH-]").replace("[OH:1]", "[SH:1].[OH-]")

    schedule("chain", 20, batch_size=16)
    bench.add(map(thiol, range(30)), "train")
    bench.add(map(thiol, range(30, 40)), "val")
    trained = bench.train(run=Run(preset=Preset.QUICK))
    card = trained.model.card
    assert (card["parent"], card["mode"], card["comparison"]["with"]) == ("builtin", "elementary", "builtin")
    assert card["evaluation"]["top1"] == 1 and card["promoted"] and any("SynEPD" in text for text in card["licences"])
    inert, acylation = bench.predictor().predict(["CCCCCC.O", "CC(=O)Cl.C[O-]"])
    assert inert.no_reaction > 0.5 and acylation.predictions[0].products == "COC(C)([O-])Cl"
    assert bench.train(run=Run(preset=Preset.QUICK, start=trained.model.name, promote=False)).model.card["parent"]

    def current():
        return [model.name for model in bench.models() if model.current]

    assert (current(), bench.roll_back(), current()) == ([trained.model.name], "builtin", ["builtin"])
    bench.undo()
    assert (current(), bench.promote("builtin"), current()) == ([trained.model.name], "builtin", ["builtin"])
    bench.undo()
    assert current() == [trained.model.name]


def test_a_curators_labels_are_learnt_and_unlearnable_steps_are_counted(small, monkeypatch):
    elimination = "[OH-:1].[H:2][CH2:3][CH2:4][Br:5]>>[OH:1][H:2].[CH2:3]=[CH2:4].[Br-:5] 1=2;2,3=3,4;4,5=5"
    usual, chosen = (
        step_graph(with_labels(elimination, *pair)) for pair in ((None, None), ("sigma:3,2", "sigma*:4,5"))
    )
    assert usual.labels[0].tolist() == usual.paths[0, 1:3].tolist()
    assert chosen.labels[0].tolist() == chosen.paths[0, 3:5].tolist()
    unlearnable = step_graph(SN2)._replace(paths=packed(()))
    features = TrainingSet.features

    def with_one_unlearnable(data, kind, featurise, steps):
        found = features(data, kind, featurise, steps)
        return [unlearnable, *found[1:]] if featurise is step_graph and found else found

    monkeypatch.setattr(TrainingSet, "features", with_one_unlearnable)
    assert train_afresh(small).saved.card["notes"] == {"steps whose arrows it cannot learn": 1}


def test_an_ablation_compares_two_models_and_promotes_neither(small):
    small.add([substitution(n).replace(">>", ".O>>O.") for n in range(20, 24)], "train")
    (both,) = small.ablate(None, Run(preset=Preset.QUICK, start="scratch"), "spectators").groups
    assert [each.saved.without for each in both] == [None, "spectators"] and both[0].figures["steps"] > 0
    assert [model.name for model in small.models() if model.current] == ["builtin"]


def test_two_processes_under_torchrun_save_one_model(small, tmp_path):
    (tmp_path / "short.py").write_text(
        "from curlyarrow.apps.cli import main\n"
        "from curlyarrow.train.presets import MODEL_KINDS, Preset, Schedule\n"
        "MODEL_KINDS['chain'].schedules[Preset.QUICK] = Schedule(2, min_updates=0, batch_size=13, learning_rate=1e-4)\n"
        "main()\n"
    )
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = [*launcher, f"--master-port={port}", tmp_path / "short.py", "train", "--preset=quick", "--json"]
    environment = os.environ | {"CURLYARROW_PROJECT": str(small.project.folder), "GLOO_SOCKET_IFNAME": "lo"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
    (card,) = rows_of(result)
    assert "leaked" not in result.stderr
    assert card["hardware"]["processes"] == 2 and card["evaluation"]["top1"] == 1
    assert len(registry.list_models(small.project.models)) == 2


def test_too_few_steps_a_wrong_mode_and_a_missing_device_are_clear_errors(bench):
    bench.add(SN2)
    bench.create_snapshot("v1")
    for options, message in (
        ({}, "under 10 training steps"),
        ({"model": "lstm", "mode": Mode.RADICAL}, "only polar"),
        ({"device": "abacus" if torch.cuda.is_available() else "cuda"}, "choose another"),
    ):
        with pytest.raises(CurlyarrowError, match=message):
            train(bench, **options)
