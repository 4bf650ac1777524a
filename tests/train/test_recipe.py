import hashlib
import io
import json
import random
import sys
import tarfile
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.explain.matching import explain_by_template
from curlyarrow.curate.molecules.smiles import read_smiles
from curlyarrow.curate.steps.arrows import parse_arrows
from curlyarrow.curate.steps.step import Step
from curlyarrow.train.chain.examples import Example
from curlyarrow.train.mechanistic.graph import unpacked
from curlyarrow.train.mechanistic.model import pooled
from curlyarrow.train.model import AT_REST, MORE
from curlyarrow.train.pathways.workup import worked_up
from curlyarrow.train.recipe import build
from curlyarrow.train.recipe.corpus import Mix
from curlyarrow.train.recipe.fit import SCHEDULE
from curlyarrow.train.recipe.mechanisms import CorpusMechanism, flask_of
from curlyarrow.train.recipe.skeletons import on_other_skeleton, tethered
from curlyarrow.train.recipe.variants import bare, with_bare_proton, with_bonded_salt
from curlyarrow.train.registry import builtin_model, read_model
from support import DATA, SN2, respelled, starter_steps


def outcomes(example):
    """What the engine makes of each path in an example's graph."""
    paths = (unpacked(row) for row in example.graph().paths.tolist())
    return {
        flask_of(read_smiles(found.products))
        for path in paths
        for found in pooled(".".join(example.flask), [(path, 1)], 1).proposals
    }


def example_of(reactants, arrows):
    return Example.of(Step.from_arrows(reactants, parse_arrows(arrows)))


@given(st.sampled_from(starter_steps()), st.integers())
def test_an_example_leads_to_the_recorded_products_however_it_is_spelled(text, seed):
    step, example = Step.parse(text), Example.of(Step.parse(respelled(text, seed))).beside(["C1CCOC1"])
    if example.moves and step.plain_reactants != step.plain_products:
        assert outcomes(example) == {tuple(sorted(("C1CCOC1", *flask_of(step.product_mol))))}
        assert len(outcomes(bare(on_other_skeleton(example.moves[0], random.Random(seed))))) == 1


@given(st.integers())
def test_a_tether_makes_a_substitution_close_an_easy_ring_that_stays(seed):
    (move,) = example_of("CCC[O-:1].CC[CH2:2][O:3]S(C)(=O)=O", "1=2;2,3=3").moves
    example = bare(tethered(move, random.Random(seed)))
    ((ether,),) = [set(outcome) - {"CS(=O)(=O)[O-]"} for outcome in outcomes(example)]
    assert len(example.flask) == 1
    assert [len(ring) for ring in read_smiles(ether).GetRingInfo().AtomRings()] in ([5], [6])


@pytest.mark.parametrize(
    ("reactants", "arrows"),
    [
        ("[Na:1].C[C:3](C)=[O:2]", "1-2;2,3-2;2,3-3"),
        ("[Fe+3:1].C[CH:2]=[CH:3]C", "2-1;2,3-2;2,3-3"),
        ("[Na:1].[Cl:2]", "1-2"),
        ("O=[C:2]([CH3:3])[N-:1][Br:4]", "1=2;2,3=3,1;1,4=4"),
        ("[Pd:1].[Br:3][c:2]1ccccc1", "1=2;2,3=3,1"),
    ],
)
def test_electron_transfers_and_returning_paths_are_moves(reactants, arrows):
    step = Step.from_arrows(reactants, parse_arrows(arrows))
    assert outcomes(Example.of(step)) == {flask_of(step.product_mol)}


def test_bonded_salts_and_bare_protons_give_the_same_chemistry():
    bonded = with_bonded_salt(example_of("C[O-:1].[CH3:2][I:3].[Na+]", "1=2;2,3=3"), random.Random(0))
    assert bonded.flask == ("CI", "C[O][Na]") and outcomes(bonded) == {("COC", "[I-]", "[Na+]")}
    (protonation,) = example_of("CC(C)=[O:1].[H:2][Cl:3]", "1=2;2,3=3").moves
    (loss,) = example_of("[OH2:1].C[O+:3](C)[H:2]", "1=2;2,3=3").moves
    assert outcomes(with_bare_proton(protonation)) == {("CC(C)=[OH+]",)}
    assert outcomes(with_bare_proton(loss)) == {("COC", "[H+]")}


@pytest.mark.parametrize(
    ("flask", "product", "wanted"),
    [
        ("Brc1ccccc1.OB(O)c1ccccc1C.[OH-].[Na+]", "Cc1ccccc1-c1ccccc1", "[Pd]"),
        ("CCOC(=O)c1ccccc1.C[Mg]Br", "CC(C)(O)c1ccccc1", MORE),
    ],
)
def test_a_mechanism_says_what_it_lacks_and_when_it_is_over(flask, product, wanted):
    examples = list(CorpusMechanism.explained(explain_by_template(flask, product)).examples(as_recorded=True))
    assert [ending for example in examples for ending in example.endings] == [wanted, AT_REST]
    assert product in map(worked_up, examples[-1].flask)


def write_open_data(folder):
    """Model-written rows in the published layouts. One is kept apart for scoring, and another has its product."""

    def bucket(line):
        return int(hashlib.sha256(line.encode()).hexdigest(), 16) % 20

    rows = [f"CC(=O)Cl.N{'C' * n}>>CC(=O)N{'C' * n} 1-2" for n in range(1, 9)]
    scored = next(line for n in count() if bucket(line := f"CC(=O)Cl.NCCCF>>CC(=O)NCCCF {n}-1") == 1)
    for name, lines in (("valid", [*rows, "CC(=O)Br.NCCCF>>CC(=O)NCCCF 1-2"]), ("test", [scored])):
        text = "\n".join(lines).encode()
        with tarfile.open(folder / f"uspto-{name}.txt.tar.gz", "w:gz") as archive:
            member = tarfile.TarInfo(f"{name}.txt")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))
    record = {"tax_code": "1", "rsmi": SN2.split()[0], "epd": [["", [10], [10, 20]], ["", [20, 21], [21]]]}
    (folder / "synepd-polar.json").write_text(json.dumps({"records": [record]}))


def test_the_recipe_reads_only_the_open_sets_and_resumes(tmp_path, monkeypatch):
    data, output, opened = tmp_path / "data", tmp_path / "model", []
    (data / "pmechdb").mkdir(parents=True)
    for forbidden in ("pmechdb-train.txt", "pmechdb/train.txt"):
        (data / forbidden).write_text(SN2)
    recipe = build.Recipe(
        varied=0, generated=1, mix=Mix(fragment_copies=1), schedule=replace(SCHEDULE, max_updates=3, batch_size=8)
    )
    with pytest.raises(CurlyarrowError, match="fetch uspto"):
        build.build(data, output, recipe, print)
    write_open_data(data)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # the hook sees only this process
    sys.addaudithook(lambda event, arguments: event == "open" and opened is not None and opened.append(arguments[0]))
    build.build(data, output, recipe, lambda stage, done: None, "cpu")
    paths, opened = {Path(path).resolve() for path in opened if isinstance(path, str | Path)}, None
    outside = {path.name for path in paths if path.is_relative_to(data) or path.is_relative_to(DATA.resolve())}
    assert outside == {"uspto-valid.txt.tar.gz", "uspto-test.txt.tar.gz", "synepd-polar.json"}
    assert not [path for path in paths if path.is_relative_to(builtin_model().folder.resolve())]
    saved = read_model(output)
    assert saved.card["notes"]["patents explained and used"] == 8 and saved.load("cpu").propose(["CCBr.[OH-]"], 3)[0]

    monkeypatch.setattr(build, "explain_by_template", None)
    assert len(build.gather_corpus(data, output / "work", recipe, lambda stage, done: None).whole) == 8
