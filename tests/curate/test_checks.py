import pytest
from hypothesis import given
from hypothesis import strategies as st

from curlyarrow.curate.assess import assess
from curlyarrow.curate.checks.findings import ERROR_CODES, WARNING_CODES
from curlyarrow.curate.checks.species import Rules, default_rules
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.molecules.smiles import read_smiles
from curlyarrow.curate.record import Record
from curlyarrow.curate.steps.arrows import parse_arrows
from curlyarrow.curate.steps.step import Step
from support import MISSING_ARROW, PRIMARY_CATION, SN2, codes, starter_steps


def made(reactants, arrows="1=2;2,3=3"):
    return str(Step.from_arrows(reactants, parse_arrows(arrows)))


def beside(molecule):
    return made(f"[I-:1].[CH3:2][Br:3].{molecule}")


FAULTS = {
    "unreadable": "C(C>>CC 1=2",
    "no-single-step": "CCC(=O)O.CCO>>CCC(=O)OCC.O",
    "map-repeated": "[OH-:1].[CH3:1][CH2:2][Br:3]>>C[CH2:2][OH:1].[Br-:3] 1=2;2,3=3",
    "map-missing": "[OH-:1].[CH3:2]Br>>[CH3:2][OH:1].[Br-] 1=2;2,3=3",
    "map-element": "[OH-:1].[CH3:2][Br:3]>>[CH3:1][OH:2].[Br-:3] 1=2;2,3=3",
    "map-unpaired": "[OH-:1].[CH3:9][CH2:2][Br:3]>>C[CH2:2][OH:1].[Br-:3] 1=2;2,3=3",
    "map-mismatch": "[Br-:1].C[CH2:2][Br:3].[H+]>>C[CH2:2][Br:3].[Br-:1].[H+] 1=2;2,3=3",
    "unbalanced-atoms": SN2.replace(">>", ".O>>"),
    "unbalanced-hydrogens": SN2.replace(">>[CH3", ">>[CH2"),
    "unbalanced-isotopes": SN2.replace(">>[CH3", ">>[13CH3"),
    "unbalanced-charge": SN2.replace("[Br-:21]", "[Br:21]"),
    "arrow-jumps": SN2.replace("20,21=21", "20,21=10"),
    "no-electrons": SN2.replace("10=20", "20=10"),
    "half-bond": "[Cl:1][Cl:2]>>[Cl:1].[Cl:2] 1,2-1",
    "octet": MISSING_ARROW,
    "wrong-products": "C[CH:1]=[CH2:2].[H+:3]>>C[CH+:1][CH2:2][H:3] 1,2=1,3",
    "independent-steps": made("[NH3:1].[H+:2].C[C:3](C)(C)[Br:4]", "1=2;3,4=4"),
    "branched-arrows": made("[F-:1].[F-:3].F[Si:2](F)(F)F", "1=2;3=2"),
    "no-change": made("[I-:1].[CH3:2][I:3]"),
    "stereo-changed": "[I-:1].C[C@H](F)[CH2:2][Br:3]>>C[C@@H](F)[CH2:2][I:1].[Br-:3] 1=2;2,3=3",
    "stereo-retained": "[I-:1].C[C@H:2]([Br:3])CC>>C[C@H:2]([I:1])CC.[Br-:3] 1=2;2,3=3",
    "stereo-inverted": "CC[C@H](C)C(=O)[N-]Cl>>CC[C@@H](C)N=C=O.[Cl-]",
    "stereo-addition": "C/C=C\\C.Cl[C]Cl>>C[C@@H]1[C@@H](C)C1(Cl)Cl",
    "stereo-elimination": "C[C@@H]1CCCC[C@H]1Br.[OH-]>>CC1=CCCCC1.O.[Br-]",
    "stereo-electrocyclic": "C/C=C/C=C\\C=C\\C>>C[C@@H]1C=CC=C[C@H]1C",
    "stereo-strained": "C1/C=C/CCCC1.[H+]>>C1CCCCC[CH+]1",
    "stereo-unpaired": "[I-:1].C/C=C/[CH2:2][Br:3]>>CC=C[CH2:2][I:1].[Br-:3] 1=2;2,3=3",
    "label-mismatch": Record(SN2, source="n:21"),
    "lost-hydrogens": made("[OH-:1].C[C:2][Br:3]"),
    "spectator-competes": made("[Li:1][CH3:2].C[CH:3]=[O:4].CO", "1,2=2,3;3,4=4"),
    "methyl-cation": beside("[CH3+]"),
    "primary-cation": PRIMARY_CATION,
    "antiaromatic-ion": beside("[CH+]1C=CC=C1"),
    "strained-alkyne": beside("C1#CCCC1"),
    "bridgehead-alkene": beside("C1=C2CCC(C1)C2"),
    "adjacent-cations": beside("C[C+](C)[OH2+]"),
    "adjacent-anions": beside("C[CH-][O-]"),
    "multiple-charge": beside("C[CH+2]"),
    "electron-deficient-oxygen": beside("C[O+]"),
    "acid-beside-base": beside("Cl.C[Li]"),
    "generic-atom": beside("*C"),
    "unsourced-element": "CCO>>CCBr overall",
    "uphill-proton-transfer": made("[OH2:1].[H:2][CH2:3]C"),
    "poor-leaving-group": made("[I-:1].[CH3:2][NH2:3]"),
    "unreactive-site": made("[I-:1].C[C:2](C)(C)[Cl:3]"),
    "unactivated-addition": made("C[O-:1].[CH2:2]=[CH:3]C"),
    "wrong-polarity": made("[NH3:1].[O:2]=[CH:3]C"),
    "weak-nucleophile": made("C[CH:1]=[CH2:2].[CH3:3][Cl:4]", "1,2=2,3;3,4=4"),
    "unstable-cation": made("[Br:2][c:1]1ccccc1", "1,2=2"),
    "uphill-abstraction": made("[I:1].[H:2][CH3:3]", "1-1,2;2,3-1,2;2,3-3"),
    "strong-bond-homolysis": made("[H:1][CH3:2]", "1,2-1;1,2-2"),
    "forbidden-pericyclic": "C=C.C=CC>>CC1CCC1",
    "model-made": Record(SN2, metadata={"origin": "model-made"}),
}


def test_every_code_has_an_example():
    assert FAULTS.keys() == ERROR_CODES | WARNING_CODES | {rule.code for rule in default_rules().species}


@pytest.mark.parametrize("code", FAULTS)
def test_each_fault_is_found_and_its_fix_is_sound(code):
    finding = next(finding for finding in assess(FAULTS[code]).findings if finding.code == code)
    assert finding.message.endswith((".", "?"))
    if finding.fix:
        assert assess(finding.fix).severity != "error" and code not in codes(finding.fix)


def test_wrong_arrows_say_what_they_give_and_are_redrawn():
    (finding,) = assess(FAULTS["wrong-products"]).findings
    assert finding.message == "The arrows give [CH2+]CC, not C[CH+]C."
    assert finding.fix.endswith(" 1,2=2,3") and [atom.map for atom in finding.atoms] == [1, 2, 3]


def test_a_remote_double_bond_cannot_flip():
    assert codes("[I-:1].C/C=C/[CH2:2][Br:3]>>C/C=C\\[CH2:2][I:1].[Br-:3] 1=2;2,3=3") == {"stereo-changed"}


@pytest.mark.parametrize(
    "text",
    [
        made("C[O:1]C.C[O+](C)[Li-2:2](C)[O+](C)C", "1=2"),
        made("C[O:1]C.C[O+](C)[K-3:2]([OH2+])([OH2+])[OH2+]", "1=2"),
        *(made(f"CC=[O:1].{acid}", "1=2") for acid in ("Cl[Sc:2](Cl)Cl", "Cl[Ti:2](Cl)(Cl)Cl", "Cl[Zn:2]Cl")),
        made("C[As:1](C)C.[CH3:2][I:3]"),
        made("c1ccccc1[Se-:1].[CH3:2][I:3]"),
        made("[F-:1].F[P:2](F)(F)(F)F", "1=2"),
        made("[OH-:1].Br[C:2]Br", "1=2"),
        made("[NH2-:1].C1=CC=C[C:2]#[C:3]1"),
        made("[O-:1]CCC[CH2:2][Cl:3].[K].CCO.[O-]Cl(=O)(=O)=O"),
        made("[O:1][O].CC[B:2](CC)CC", "1=2"),
        "[BH3-:1][H:2].CC[C:3](C)=[O:4]>>[BH3:1].CC[C@@:3]([H:2])(C)[O-:4] 1,2=2,3;3,4=4",
        "[OH-:1].[CH3:2][Br:3]>O>[CH3:2][OH:1].[Br-:3] 1 = 2 ; 2, 3 = 3,",
    ],
)
def test_real_chemistry_passes(text):
    assert not assess(text).findings


@pytest.mark.parametrize(
    ("reactants", "arrows", "expected"),
    [
        ("[OH-:7].[CH3:3][Br:5]", "3,5=5;7=3", "polar n:7 sigma*:3,5 substitution"),
        ("[NH3:1].[H:2][Cl:3]", "1=2;2,3=3", "polar n:1 sigma*:2,3 proton transfer"),
        ("C[C:2](C)(C)[Br:1]", "1,2=1", "polar sigma:2,1 sigma*:2,1 heterolysis"),
        ("[O-:1][CH:2]=[CH2:3].C[CH:4]=[O:5]", "1=2;2,3=3,4;4,5=5", "polar pi:3,2 pi*:4,5 addition"),
        ("[OH-:1].[H:2][CH2:3][CH2:4][Br:5]", "1=2;2,3=3,4;4,5=5", "polar n:1 sigma*:2,3 elimination"),
        ("C[Si-:1](C)(C)(F)[CH2:2][CH+:3]C", "1,2=2,3", "polar sigma:2,1 empty:3 elimination"),
        ("[BH3-:1][H:2].C[CH+:3]C", "1,2=2,3", "polar sigma:2,1 empty:3 hydride transfer"),
        ("[Cl:1].[H:2][CH3:3]", "1-1,2;2,3-1,2;2,3-3", "radical somo:1 sigma*:2,3 abstraction"),
        ("[O-:1][O+:5]=[O:4].[CH2:2]=[CH2:3]", "1=2;2,3=3,4;4,5=5", "pericyclic n:1 pi*:2,3 cycloaddition"),
    ],
)
def test_labels_and_class(reactants, arrows, expected):
    result = assess(made(reactants, arrows))
    assert f"{result.mode} {result.source} {result.sink} {result.reaction_type}" == expected


@pytest.mark.parametrize("source", ["n:1", "1", "C=C[O-:1]"])
def test_a_curator_may_choose_another_orbital_on_the_arrows(source):
    result = assess(Record(made("[O-:1][CH:2]=[CH2:3].[H+:4]", "1=2;2,3=3,4"), source=source))
    assert (result.source, result.findings) == ("n:1", ())


def test_a_project_can_add_rules_and_switch_warnings_off():
    rule = {"code": "bromide", "message": "No bromides.", "smarts": "[Br]"}
    rules = default_rules().extended({"rule": [rule], "off": ["primary-cation"]})
    assert [finding.code for finding in assess(SN2, rules).findings] == ["bromide"]
    assert not assess(PRIMARY_CATION, rules).findings


@pytest.mark.parametrize(
    "settings",
    [
        {"off": ["octet"]},
        {"off": "x"},
        {"rule": [{"code": "a"}]},
        {"rules": []},
        {"rule": [dict.fromkeys(("code", "message", "smarts"), "(")]},
    ],
)
def test_bad_rules_are_refused(settings):
    with pytest.raises(CurlyarrowError):
        default_rules().extended(settings)


@pytest.mark.parametrize("text", ["C" * 501 + ">>C 1=2", "C" * 30_000, SN2 + ";10=20" * 40])
def test_input_past_a_limit_is_refused(text):
    assert "limit" in assess(text).findings[0].message


@given(st.sampled_from(starter_steps()), st.data())
def test_a_damaged_record_gets_findings_and_never_an_exception(text, data):
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(text)))
        text = (
            text[:at]
            + data.draw(st.text("CNcn[]()=#:;,.+-@/>123H *é", max_size=2))
            + text[at + data.draw(st.integers(0, 2)) :]
        )
    result = assess(text)
    assert result.key or result.severity == "error"


@pytest.mark.parametrize(
    "pattern", ["[H;$(*C)]", "[H]", "[H+]", "C=O", "[C;X3,X2;$(*=O),$(*#N)]", "[N,$(O=*)]", "[#8;R]~*", "[Br-].[+]"]
)
def test_the_screen_for_species_lets_every_match_through(pattern):
    rules = Rules().extended({"rule": [{"code": "ours", "message": "Found.", "smarts": pattern}]})
    mols = [Step.parse(text).product_mol for text in starter_steps()] + [read_smiles("[H+]")]
    holding = [mol for mol in mols if rules.species[0].atoms_in(mol)]
    assert holding and all(map(rules.species_possible_in, holding))
