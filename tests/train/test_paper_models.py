import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from curlyarrow.curate.assess import assess
from curlyarrow.curate.molecules.smiles import plain_smiles, read_smiles
from curlyarrow.curate.molecules.tokens import tokenise
from curlyarrow.curate.steps.step import Step, parse_reaction
from curlyarrow.train.evaluation.results import evaluate_steps, figures
from curlyarrow.train.lstm.features import characters, step_characters
from curlyarrow.train.prediction import Predictor
from curlyarrow.train.seq2seq.cursor import EDGE, PAD, follow
from curlyarrow.train.seq2seq.features import aligned_products, why_dropped
from curlyarrow.train.two_stage.bags import most_informative
from curlyarrow.train.two_stage.features import MixtureFeatures, paired_step
from support import respelled, rows_of, run, starter_steps, train

steps = st.sampled_from(starter_steps())


@pytest.mark.parametrize(("kind", "updates"), [("two-stage", 120), ("lstm", 150)])
def test_a_saved_model_has_learnt_its_steps_and_predicts_sound_ones(demo, schedule, kind, updates):
    schedule(kind, updates)
    made = train(demo, model=kind)
    own, predictor = (
        demo.snapshot().steps().filter(mode="polar", split="train").head(50),
        Predictor(demo.project.models, kind),
    )
    found = figures(evaluate_steps(predictor.model("polar"), own, own, print).with_columns(seen=False))
    assert found["sites"]["top5"] > 0.7 and found["top5"] > 0.45
    outcomes = predictor.predict(["CC(=O)Cl.C[O-].[Na+]", "[He]", "[H][H]", "[H+].[2H]O", "c1ccccc1.BrBr"])
    steps = [prediction.step for outcome in outcomes for prediction in outcome.predictions]
    assert steps and all(assess(step).severity != "error" for step in steps)
    one, other = predictor.model("polar").score_sites(["CC=O.N.[Na+]", "[Na+].N.O=CC"])
    assert one.source == pytest.approx(other.source, abs=1e-4) and one.sink == pytest.approx(other.sink, abs=1e-4)
    strict = Predictor(demo.project.models, kind, threshold=1.0)
    assert not next(strict.predict(["CCCC"])).predictions and made.saved.card["architecture"]["threshold"] < 1


def test_pairing_reaches_nearly_all_polar_steps():
    polar = [text for text in starter_steps()[::2] if assess(text).mode == "polar"]
    assert np.mean([len(paired_step(text).reaction_lengths) > 1 for text in polar]) > 0.95


def test_a_spectator_supplies_negatives():
    alone, beside = (
        paired_step(f"[OH-:1].[CH3:2][Br:3]{s}>>[CH3:2][OH:1].[Br-:3]{s} 1=2;2,3=3") for s in ("", ".CC=O")
    )
    assert len(beside.site_lengths) > len(alone.site_lengths) and len(beside.reaction_lengths) > len(
        alone.reaction_lengths
    )


def test_a_distant_side_chain_changes_no_atom_feature_but_conjugation_reaches_further():
    def oxygen(smiles):
        return set(MixtureFeatures(read_smiles(smiles)).site_features(0))

    assert oxygen("OCCCCCCC") == oxygen("OCCCCCCC(CCCC)CCCCCCCCCCCC")
    assert oxygen("OC=CC=CC=C") != oxygen("OC=CC=CC=N")


def test_mutual_information_picks_the_telling_feature():
    sets = np.array([1, 7, 1, 7, 9, 1, 9, 1]), np.array([2, 3, 2, 1])
    assert most_informative([sets], np.array([1, 1, 0, 0]), 1).tolist() == [7]


@given(steps, st.integers())
@settings(max_examples=60)
def test_the_characters_give_no_label_away(text, seed):
    ours, theirs = step_characters(respelled(text, seed)), step_characters(text)
    assert all(map(np.array_equal, ours, theirs, strict=True)) and set(ours.labelled) <= set(ours.classes.ravel())
    assert np.array_equal(ours.codes, characters(Step.parse(text).plain_reactants).codes)


@given(st.text("CNOBrlcn[]()=#@+-%0123.>/\\H", max_size=40))
def test_tokens_lose_nothing(text):
    assert "".join(tokenise(text)) == text


@pytest.mark.parametrize("products", ["C[C@H](O)CC", "C/C=C\\CC.O", "c1ccc2[nH]ccc2c1", "C[C@H]1CC[C@@H](O)CC1"])
def test_an_aligned_spelling_is_the_same_molecule(products):
    reaction = parse_reaction(f"CCC(C)=O>>{products} overall")
    assert plain_smiles(read_smiles(aligned_products(reaction))) == reaction.plain_products


def test_products_are_spelled_like_their_reactants():
    assert aligned_products(parse_reaction("BrBr.CC=C(C)C(C)CCC>>CCCC(C)C(C)(Br)C(C)Br overall")).endswith("C(C)CCC")


def test_the_cursor_keeps_its_place_through_a_long_run_and_an_insertion():
    source = [5] * 20 + [6] + [5] * 20
    written = [EDGE, *source[:21], 7, 7, *source[21:31]]
    lags = follow(torch.tensor([[*source[::-1], PAD]]), torch.tensor([written]), None)[0]
    assert [(40 - (lags[t] == 0).nonzero()).flatten().tolist() for t in (0, 12, 21)] == [[0], [12], [21]]
    assert lags[-1, 40 - 31] == 0 and lags[-1, 40 - 11] == lags.max()


def test_the_filters():
    texts = ["C" * 150 + ">>C", "C>>" + "C" * 81, "C>>C.C.C.C", "C" * 149 + ">>" + "C" * 76 + ".C.C"]
    assert [bool(why_dropped(f"{text} overall")) for text in texts] == [True, True, True, False]


def test_seq2seq_learns_to_translate_and_returns_only_molecules(bench, schedule, tmp_path):
    schedule("seq2seq", 90, batch_size=16)
    chains = ["".join("C(C)" if bit == "1" else "C" for bit in f"{n:b}") for n in range(1, 40)]
    bench.add(
        [f"C{chain}C=O>[Na+].[BH4-]>C{chain}CO overall" for chain in chains] + ["C" * 160 + ">>C overall"], "train"
    )
    bench.add("CCCCCCC=O>[Na+].[BH4-]>CCCCCCCO overall", "val")
    bench.create_snapshot("v1")
    made = train(bench, model="seq2seq")
    assert made.saved.card["notes"]["dropped"].startswith("1 with an input") and made.figures["cross_entropy"] < 1
    assert all(
        word in (made.saved.folder / "report.html").read_text() for word in ("Attention", "embeddings", "Invalid")
    )
    (tmp_path / "in.txt").write_text("O=CC(C)C>[BH4-].[Na+]\n[U]")
    options = "--model", "seq2seq", "--json", "--project", bench.project.folder
    known, unknown = rows_of(run("predict", "--input", tmp_path / "in.txt", *options))
    assert "CC(C)CO" in [found["products"] for found in known["predictions"]] and unknown["cautions"]
    assert all(assess(found["step"]).mode == "overall" for row in (known, unknown) for found in row["predictions"])


def test_a_model_of_generated_reactions_alone_is_not_scored_but_still_charted(bench, schedule):
    schedule("seq2seq", 3)
    assert run("generate", "--kind", "overall", "--sample", 1, "--project", bench.project.folder).returncode == 0
    assert "--generated" in run("train", "--model", "seq2seq", "--project", bench.project.folder).stderr
    bench.snapshot_to_train_on(generated=True)
    made = train(bench, model="seq2seq")
    assert made.saved.card["evaluation"] is None and "Attention" in (made.saved.folder / "report.html").read_text()
