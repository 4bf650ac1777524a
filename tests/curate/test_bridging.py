import gzip
import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curlyarrow.curate.assess import assess, find_arrows
from curlyarrow.curate.checks.findings import Finding
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.formats.read import read_bytes
from curlyarrow.curate.inference.sequence import split_arrows
from curlyarrow.curate.record import Record
from curlyarrow.curate.steps.step import Step
from support import SN2, respelled

LUMPED = [
    ("CCC(C)=O>>CC=C(C)O", "proton transfer, proton transfer", ["[OH3+]"]),
    ("C=CC.Br>>CC(C)Br", "proton transfer, addition", []),
    ("CC=O.CN>>CNC(C)O", "addition, proton transfer", []),
    ("CC(=O)Cl.CN>>CC(=O)NC", "addition, elimination, proton transfer", ["Cl"]),
    ("CC(=O)OC.[OH-]>>CC(=O)[O-].CO", "addition, elimination, proton transfer", []),
    ("CC(C)(C)Br.[OH-]>>CC(C)(C)O.[Br-]", "heterolysis, addition", []),
    ("CBr.[OH-]>>CO", "substitution", ["[Br-]"]),
    ("CC=O>>CC=[OH+]", "proton transfer", ["[H+]"]),
    ("c1ccccc1.O=[N+]=O>>O=[N+]([O-])c1ccccc1", "addition, elimination", ["[H+]"]),
    ("C=CCOc1ccccc1>>C=CCc1ccccc1O", "sigmatropic shift, proton transfer, proton transfer", ["[OH3+]"]),
    ("C/C=C/C.BrBr>>C[C@@H](Br)[C@H](C)Br", "addition, substitution", []),
    ("CC(=O)c1ccccc1.[BH4-]>>C[C@H](O)c1ccccc1.B", "hydride transfer, proton transfer", ["[H+]"]),
    ("CCO[P+](C)(C)C.[Br-]>>CCBr", "substitution", ["CP(C)(C)=O"]),
    ("CC(=O)CC(C)=O.CI.CC[O-]>>CC(=O)C(C)C(C)=O", "proton transfer, substitution", ["CCO", "[I-]"]),
    ("C[CH:1]=[O:2].C[OH:3]>>C[CH:1]([OH:2])[O:3]C", "addition, proton transfer", []),
]
ACYLATION = (
    "[NH3:1].C[C:2](=[O:3])[Cl:4].[H:5][Br:6]>>C[C:2](=[O:3])[NH3+:1].[Cl:4][H:5].[Br-:6] 1=2;2,3=3;3=2;2,4=4;4=5;5,6=6"
)


def molecules(smiles):
    return set(smiles.split("."))


@pytest.mark.parametrize(("reaction", "classes", "added"), LUMPED)
def test_a_lumped_step_is_bridged_as_a_chemist_would_draw_it(reaction, classes, added):
    given, found = Step.parse(reaction), find_arrows(Record(reaction))
    results = [assess(str(step)) for step in found.steps]
    assert ", ".join(result.reaction_type for result in results) == classes and sorted(found.added) == added
    assert not any(result.findings for result in results)
    assert all(a.plain_products == b.plain_reactants for a, b in pairwise(found.steps))
    assert molecules(found.steps[0].plain_reactants) == molecules(given.plain_reactants) | {*found.run.added_reactants}
    assert molecules(found.steps[-1].plain_products) == molecules(given.plain_products) | {*found.run.added_products}
    assert all(smiles in found.message for smiles in added)


@settings(max_examples=20)
@given(st.sampled_from(LUMPED), st.integers(0, 99))
def test_spelling_does_not_change_the_run(case, seed):
    found = find_arrows(Record(respelled(case[0], seed)))
    assert len(found.steps) == len(case[1].split(", ")) and sorted(found.added) == case[2]


@pytest.mark.parametrize("reaction", ["CC>>C=C", "CCO>>COC", "CCO>>CCBr", "C.[Cl-]>>CCl", "CCO>>OCC", "[H+]>>[H-]"])
def test_nothing_is_invented(reaction):
    found = find_arrows(Record(reaction))
    assert not found.steps and found.message


@pytest.mark.parametrize(
    "reaction",
    [
        "C=CBr>>C=[CH+].[Br-]",
        "CC(C)=O.[C-]#N>>C[C-](C)OC#N",
        "CCOCC.[Cl-]>>CCCl.CC[O-]",
        "CCO.[Br-]>>CCBr.[OH-]",
        "C[O-].C=CBr>>C=COC.[Br-]",
        "[Br].O>>Br.[OH]",
        "CCOCC.[Cl-]>>CCCl",
    ],
)
def test_no_run_excuses_an_absurd_net_change(reaction):
    findings = assess(reaction).findings
    assert findings and not any(finding.split_into for finding in findings)


def test_a_lumped_records_fix_is_its_steps():
    (finding,) = assess("CC(C)=O>>C=C(C)O").findings
    assert (finding.code, len(finding.split_into), finding.added) == ("no-single-step", 2, ("[OH3+]",))
    assert Finding.from_json(json.loads(json.dumps(finding.to_json()))) == finding
    (doubt,) = assess("CC(C)(C)Br.[OH-]>>CC(C)(C)O.[Br-]").findings
    assert doubt.code == "unreactive-site" and len(doubt.split_into) == 2
    assert not assess(assess("CBr.[OH-]>>CO").findings[-1].fix).findings


@given(st.permutations(ACYLATION.split()[1].split(";")))
def test_arrows_in_sequence_are_split_whatever_their_order(arrows):
    steps = split_arrows(Step.parse(f"{ACYLATION.split()[0]} {';'.join(arrows)}"))
    results = [assess(str(step)) for step in steps]
    assert sorted(result.reaction_type for result in results) == ["addition", "elimination", "proton transfer"]
    assert not any(result.findings for result in results)


def test_only_arrows_that_need_it_are_split():
    assert split_arrows(Step.parse(SN2)) == (Step.parse(SN2),)
    assert split_arrows(Step.parse(SN2.replace("10=20;", ""))) is None
    assert [len(finding.split_into) for finding in assess(ACYLATION).findings] == [3]


def test_synepd_is_read_as_mechanisms():
    arrows = [["LP-/Sigma+", list(a.source), list(a.target)] for a in Step.parse(ACYLATION).arrows]
    entry = {"id": 7, "reaction_name": "Acylation", "rsmi": ACYLATION.split()[0], "epd": arrows}
    entries = [entry, entry | {"id": 8, "epd": arrows[:1]}, entry | {"epd": [["x", [], [1]]]}, 5]
    data = json.dumps({"schema": "synepd.clean.polar.v1", "records": entries}).encode()
    records = list(read_bytes("polar.json.gz", gzip.compress(data)))
    places = [(record.line, record.metadata["mechanism"], record.metadata["step_number"]) for record in records[:4]]
    assert places == [*((1, "Acylation (SynEPD 7)", n) for n in "123"), (2, "Acylation (SynEPD 8)", "1")]
    assert [assess(record).severity for record in records] == [None] * 3 + ["error"] * 3
    assert {record.metadata["licence"] for record in records} == {"CC BY 4.0"}
    with pytest.raises(CurlyarrowError, match="cut short"):
        read_bytes("polar.json", data[:-20])
