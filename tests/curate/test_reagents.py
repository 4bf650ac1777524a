import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from curlyarrow.curate.checks.valence import impossible_atom
from curlyarrow.curate.errors import UnreadableError
from curlyarrow.curate.explain.matching import explain_by_template
from curlyarrow.curate.formats.drawings.reagents import named_molecules
from curlyarrow.curate.molecules.smiles import plain_smiles, read_smiles
from curlyarrow.curate.reagents.table import Role, is_solvent, name_key, name_of, reagent_named, reagents
from curlyarrow.curate.reagents.typed import read_flask
from curlyarrow.curate.spectators.edit import molecule_named


def pairs(text):
    return dict(pair.split("=") for pair in text.split())


# Written apart from the product's own tables, so that each checks the other.
GROUPS = pairs(
    """Me=CH3 Et=C2H5 Pr=C3H7 Bu=C4H9 Am=C5H11 Ph=C6H5 Bn=C7H7 Bz=C7H5O Ac=C2H3O Piv=C5H9O Boc=C5H9O2
    Cbz=C8H7O2 Ms=CH3SO2 Ts=C7H7SO2 Tf=CF3SO2 TMS=C3H9Si TES=C6H15Si TBS=C6H15Si TBDMS=C6H15Si TIPS=C9H21Si Cy=C6H11
    TBDPS=C16H19Si MOM=C2H5O SEM=C6H15OSi PMB=C8H9O Tr=C19H15 Trt=C19H15 Tol=C7H7 Su=C4H4NO2 Bt=C6H4N3 At=C5H3N4 D=H
    Fmoc=C15H11O2 pin=C6H12O2 dba=C17H14O dppf=C34H28FeP2 cod=C8H12"""
)
PARTS = "|".join(sorted([*GROUPS, *map(Chem.GetPeriodicTable().GetElementSymbol, range(1, 84))], key=len, reverse=True))
TOKEN = re.compile(rf"(?:[nistop](?=Bu|Pr|Am|Ts|Tol))?(P(?=tBu)|{PARTS}|\(|\))(\d*)")
FORMULAS_OF_ACRONYMS = pairs(
    """HATU=C10H15F6N6OP HBTU=C11H16F6N5OP TBTU=C11H16BF4N5O HCTU=C11H15ClF6N5OP PyBOP=C18H28F6N6OP2
    BOP=C12H22F6N6OP2 EDC=C8H17N3 DCC=C13H22N2 DIC=C7H14N2 CDI=C7H6N4O T3P=C9H21O6P3 DBU=C9H16N2 DBN=C7H12N2
    DABCO=C6H12N2 DMAP=C7H10N2 DEAD=C6H10N2O4 DIAD=C8H14N2O4 DMP=C13H13IO8 IBX=C7H5IO4 DDQ=C8Cl2N2O2 mCPBA=C7H5ClO3
    NBS=C4H4BrNO2 AIBN=C8H12N4 TEMPO=C9H18NO CSA=C10H16O4S PCC=C5H6ClCrNO3 XPhos=C33H49P SPhos=C26H35O2P
    RuPhos=C30H43O2P BrettPhos=C35H53O2P DavePhos=C26H36NP Xantphos=C39H32OP2 BINAP=C44H32P2 9-BBN=C8H15B
    Selectfluor=C7H14B2ClF9N2 Oxyma=C5H6N2O3 TosMIC=C9H9NO2S BHT=C15H24O NMP=C5H9NO THF=C4H8O"""
)
ALSO_SMILES = {"CO", "NO", "NBS", "NCS", "NIS", "BOP", "BPO", "PCC"}


def plain(smiles):
    return plain_smiles(read_smiles(smiles))


def atoms_in(formula):
    """None for a name that is not a formula."""
    tokens = list(TOKEN.finditer(formula))
    if "".join(token[0] for token in tokens) != formula or "(0)" in formula:
        return None
    stack = [Counter()]
    for part, count in (token.groups() for token in tokens):
        if part == "(":
            stack.append(Counter())
            continue
        atoms = stack.pop() if part == ")" else atoms_in(GROUPS[part]) if part in GROUPS else Counter([part])
        for _ in range(int(count or 1)):
            stack[-1] += atoms
    return stack[0]


def atoms_of(reagent):
    return atoms_in(re.sub(r"[+-]\d*$", "", CalcMolFormula(read_smiles(reagent.smiles))))


def test_every_entry_is_a_possible_structure_with_the_charge_of_its_role():
    assert len(reagents()) > 350
    for reagent in reagents():
        for smiles in filter(None, (reagent.smiles, reagent.acts_as)):
            mol = read_smiles(smiles)
            assert not impossible_atom(mol), reagent.name
            assert Chem.GetFormalCharge(mol) == {Role.CATION: 1, Role.ANION: -1}.get(reagent.role, 0), reagent.name


def test_every_name_that_is_a_formula_agrees_with_its_structure():
    acronyms = {*ALSO_SMILES, *FORMULAS_OF_ACRONYMS, "DHP", "NHS", "NFSI", "PDC", "HFIP", "ODCB", "IPAc"}
    written = {
        (name, reagent): atoms_in(name_key(name).rstrip("+-"))
        for reagent in reagents()
        for name in reagent.names
        if name not in acronyms
    }
    formulas = {key: atoms for key, atoms in written.items() if atoms}
    assert len(formulas) > 350
    assert [name for (name, reagent), atoms in formulas.items() if atoms != atoms_of(reagent)] == []
    assert [name for name, f in FORMULAS_OF_ACRONYMS.items() if atoms_in(f) != atoms_of(reagent_named(name))] == []


def test_every_name_finds_its_own_entry_in_a_flask_unless_it_is_also_smiles():
    for reagent in reagents():
        assert reagent.name not in ALSO_SMILES
        for name in set(reagent.names) - ALSO_SMILES:
            assert reagent_named(name) == reagent, name
            assert plain(read_flask(f"CCBr, {name}").smiles) == plain(f"CCBr.{reagent.acts_as or reagent.smiles}"), name
    owners = {(name_key(name).casefold(), reagent) for reagent in reagents() for name in reagent.names}
    assert [key for key, count in Counter(key for key, _ in owners).items() if count > 1] == []


@pytest.mark.parametrize("name", sorted(ALSO_SMILES))
def test_text_that_is_both_a_name_and_smiles_is_smiles_and_the_user_is_told(name):
    for text in (f"CC=C.{name}", f"propanol, {name}"):
        flask = read_flask(text)
        assert flask.smiles.endswith(f".{name}")
        assert [reagent_named(name).name in remark for remark in flask.remarks] == [True]


@pytest.mark.parametrize(
    ("text", "smiles"),
    [("K₂CO₃", "[K+].[K+].O=C([O-])[O-]"), ("CsF", "[Cs+].[F-]"), ("nbs", "O=C1CCC(=O)N1Br"), ("Toluene", "Cc1ccccc1"),
     ("C=C.Br2.O2", "C=C.BrBr.O=O"), ("O,1,4-dioxane,N,N-dimethylformamide", "O.C1COCCO1.CN(C)C=O"),
     ("c1ccccc1,2,6-lutidine", "c1ccccc1.Cc1cccc(C)n1"), ("[Na+]+[OH-] + sodium  hydride", "[Na+].[OH-].[Na+].[H-]"),
     ("EDC·HCl", "CCN=C=NCCCN(C)C.Cl"), ("EDC.HCl", "CCN=C=NCCCN(C)C.Cl"), ("SnCl2·2H2O", "Cl[Sn]Cl.O.O"),
     ("H3O+ + Cl⁻, H+", "[OH3+].[Cl-].[H+]"), ("tert-BuOK; THF/H2O", "CC(C)(C)[O-].[K+].C1CCOC1.O"),
     ("H2/Pd/C", "[H][H].[Pd]"), ("PhCOMe + BnI\nNaOPh", "CC(=O)c1ccccc1.ICc1ccccc1.[Na+].[O-]c1ccccc1"),
     ("aq. NaOH, 2 MeI", "[Na+].[OH-].O.CI.CI"), ("C1.C1", "CC"), ("F/C=C/F, dry ice", "F/C=C/F.O=C=O"),
     ("PhCHO and NaBH4 in MeOH", "O=Cc1ccccc1.[Na+].[BH4-].CO"), ("NaOH aq + 2 CBr", "[Na+].[OH-].O.CBr.CBr"),
     ("XPhos, MeI", "CI.CC(C)c1cc(C(C)C)c(-c2ccccc2P(C2CCCCC2)C2CCCCC2)c(C(C)C)c1")],
)  # fmt: skip
def test_a_flask_is_read_as_a_chemist_means_it(text, smiles):
    flask = read_flask(text)
    assert plain(flask.smiles) == plain(smiles)
    assert flask.remarks == []


def test_whatever_is_left_out_is_remarked_on():
    flask = read_flask("PhBr, Pd2(dba)3 (2 mol%), XPhos, 1.5 equiv. NaOtBu, 80 °C")
    assert plain(flask.smiles) == plain("Brc1ccccc1.[Pd].[Na+].CC(C)(C)[O-]")
    for remark, word in zip(flask.remarks, ["Pd2(dba)3", "2 mol%", "XPhos", "1.5 equiv.", "80 °C"], strict=True):
        assert word in remark
    flask = read_flask("NaH (60% in mineral oil), THF/DMF (4:1), MeI 2 eq")
    assert plain(flask.smiles) == plain("[Na+].[H-].C1CCOC1.CN(C)C=O.CI")
    assert [remark.split("'")[1] for remark in flask.remarks] == ["60% in mineral oil", "4:1", "2 eq"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("CCO, THFF", "'THFF' is neither.*Did you mean THF"), ("K2Co3", "Did you mean K2CO3"), ("CoCl2", "'CoCl2'"),
     ("CCO.1,4-dioxan", "'1,4-dioxan'.*1,4-dioxane"), ("CCO CCBr", "'CCO CCBr'.*Join molecules"),
     ("THF, CC(CCCCCCCCCCCCCC", "a bracket is not closed"), ("MeOH/C", "'MeOH/C'"), ("reflux", "names no reactant"),
     ("Pd(II)", "'Pd.II.'"), ("LDA then MeI", "as a later addition"), ("THF, 2CC", "'2CC'"),
     ("2-bromopyridine", "'2-bromopyridine'"), ("THF," * 6000, "the limit is"), ("dry " * 3000 + "THF", "neither")],
    ids=lambda value: value[:20],
)  # fmt: skip
def test_an_unknown_word_is_named_in_the_error(text, message):
    with pytest.raises(UnreadableError, match=message):
        read_flask(text)


@pytest.mark.parametrize(
    "text", ["CCO + [Na+].[H-]", "C[C@H](O)CC |&1:1|", "[OH-:1].[CH3:2][Br:3]>>[OH:1][CH3:2].[Br-:3] 1=2;2,3=3", "N->B"]
)
def test_smiles_without_names_is_left_as_it_is(text):
    assert read_flask(text).smiles == text


def test_each_side_of_a_reaction_may_have_names():
    assert read_flask("PhCHO, H- > MeOH > BnOH").smiles == "O=Cc1ccccc1.[H-]>CO>OCc1ccccc1"
    assert read_flask("MeI + OH->>methanol").smiles == "CI.[OH-]>>CO"
    assert {read_flask(f"CI, water {arrow} MeOH").smiles for arrow in ("->", "→")} == {"CI.O>>CO"}


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"CNOHc12()[].,+-/·> ", "THF", "Ph", "aq", "Pd", "Na"]), max_size=10).map("".join))
def test_any_text_is_read_or_refused_in_words(text):
    try:
        flask = read_flask(text)
    except UnreadableError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert all(each.smiles or each.remark for each in flask.ingredients)


@pytest.mark.parametrize(
    ("flask", "product"),
    [*((f"PhBr, PhB(OH)2, {pd}, K2CO3, dioxane, water", "c1ccccc1-c1ccccc1")
       for pd in ("Pd(PPh3)4", "Pd(dppf)Cl2", "Pd2(dba)3, SPhos", "Pd(OAc)2")),
     ("C=Cc1ccccc1, H2, Pd/C, EtOH", "CCc1ccccc1"), ("PhBr, n-BuLi, PhCHO, THF", "OC(c1ccccc1)c1ccccc1"),
     ("O=C1CCCCC1, LDA, MeI", "CC1CCCCC1=O"), ("BnOH, NaH, MeI, DMF", "COCc1ccccc1"), ("BnOH, DMP", "O=Cc1ccccc1"),
     ("AcOH, BnNH2, HATU, DIPEA", "CC(=O)NCc1ccccc1"), ("PhCHO, morpholine, STAB, AcOH", "c1ccccc1CN1CCOCC1")],
)  # fmt: skip
def test_templates_understand_the_tables_spellings(flask, product):
    found = explain_by_template(read_flask(flask).smiles, product)
    assert set(found.added) <= {"O", "[OH3+]"}  # the work-up's


def test_molecules_are_named_and_known_as_solvents():
    assert [name_of(plain(smiles)) for smiles in ("O1CCCC1", "[H-].[Na+]", "CCCCCCCCF")] == ["THF", "NaH", None]
    assert [is_solvent(smiles) for smiles in ("CO", "ClCCl", "CI")] == [True, True, False]


def test_spectators_and_drawings_use_the_same_table():
    assert list(map(molecule_named, ("Sodium", "NMP", "CO"))) == ["[Na+]", "CN1CCCC1=O", "CO"]
    assert list(named_molecules("NBS (2 equiv), 1,4-dioxane, K, CO")) == ["O=C1CCC(=O)N1Br", "C1COCCO1", "[C-]#[O+]"]
