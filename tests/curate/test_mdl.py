"""RXN and RDF files as drawing programs and databases write them."""

import pytest
from rdkit import Chem

from curlyarrow.curate.assess import assess
from curlyarrow.curate.formats.read import read_bytes, read_file
from curlyarrow.curate.molecules.smiles import plain_smiles, read_smiles
from curlyarrow.curate.steps.step import parse_reaction


def molfile(smiles, *properties):
    block = Chem.MolToMolBlock(Chem.MolFromSmiles(smiles))
    return block.replace("M  END", "\n".join([*properties, "M  END"]))


def rxn(reactants, products):
    counts = f"{len(reactants):3}{len(products):3}"
    return f"$RXN\n\n\n\n{counts}\n" + "".join(f"$MOL\n{block}" for block in reactants + products)


def read(text, name="a.rxn"):
    return list(read_bytes(name, text.encode(), announce=lambda remark: None))


def first_reactant(block):
    (record,) = read(rxn([block], [molfile("C")]))
    return record.problem or parse_reaction(record.text).plain_reactants


def test_stereo_is_read_from_the_drawing():
    text = rxn([molfile("[OH-]"), molfile("CC[C@H](C)Br")], [molfile("CC[C@@H](C)O"), molfile("[Br-]")])
    (record,) = read(text.replace("\n", "\r\n"))
    assert assess(record).key == assess("[OH-].CC[C@H](C)Br>>CC[C@@H](C)O.[Br-]").key


SUPERATOM = "M  STY  1   1 SUP\nM  SAL   1  {}\nM  SMT   1 {}".format


@pytest.mark.parametrize(
    ("block", "meant"),
    [
        (molfile("CC(=O)O", "A    1", "CF3"), "FC(F)(F)C(=O)O"),
        (molfile("OC(C)=O", "A    1", "BocHN"), "CC(C)(C)OC(=O)NC(C)=O"),
        (molfile("C[C@H](N)CC", "A    1", "Ph"), "c1ccccc1[C@H](N)CC"),
        (molfile("C/C=C\\C", "A    1", "CO2Me"), "COC(=O)/C=C\\C"),
        (molfile("C1CCCC1", "A    1", "NTs"), "N1(S(=O)(=O)c2ccc(C)cc2)CCCC1"),
        (molfile("[NH3+]C", "A    1", "NMe3"), "C[N+](C)(C)C"),
        (molfile("CCO", "A    1", "Cl"), "ClCO"),
        (molfile("CCO", "A    1", "R2"), "[2*]CO"),
        (molfile("ClCO").replace(" Cl ", " Ph "), "c1ccccc1CO"),
        (molfile("ClOC").replace(" Cl ", " Ac "), "CC(=O)OC"),
        (molfile("COC", SUPERATOM("1   1", "TBS")), "CC(C)(C)[Si](C)(C)OC"),
        (molfile("CCOC", SUPERATOM("2   1   2", "mine")), "CCOC"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_labels_are_expanded(block, meant):
    assert first_reactant(block) == plain_smiles(read_smiles(meant))


@pytest.mark.parametrize(
    ("block", "message"),
    [
        (molfile("CCO", "A    1", "Wang resin"), "'Wang resin' is not an abbreviation"),
        (molfile("ClCO").replace(" Cl ", " Xyz"), "'Xyz' is not an abbreviation"),
        (molfile("CCO", "A    2", "CF3"), "'CF3' is not an abbreviation"),
        (molfile("CCO", SUPERATOM("1   2", "n").replace("SUP", "SRU")), "polymer"),
        (molfile("ClCO").replace(" Cl ", " Q  "), "query atoms"),
        (molfile(""), "Reactant 1 is an empty structure"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_what_cannot_be_read_is_named(block, message):
    assert message in first_reactant(block)


@pytest.mark.parametrize(("acceptor", "meant"), [("B ", "[BH3-][NH3+]"), ("Al", "[AlH3-][NH3+]")])
def test_a_dative_bond_costs_no_hydrogen(acceptor, meant):
    block = molfile("NCl").replace("  1  2  1  0", "  1  2  9  0").replace("Cl", acceptor)
    assert first_reactant(block) == plain_smiles(read_smiles(meant))


def test_each_variation_is_a_reaction_with_its_own_reagents_and_fields():
    text = "Stirred in methanol for two hours, after which the mixture was filtered and "
    fields = {
        "RXN:REACTANT_LINK(1):MOL": "$MFMT\n" + molfile("CC=O"),
        "RXN:VARIATION(1):CATALYST(1):MOL": "$MFMT\n" + molfile("[BH4-]"),
        "RXN:VARIATION(1):SOLVENT(1):MOL": "$MFMT\n" + molfile("CO"),
        "RXN:VARIATION(1):SOLVENT(2):MOL": "$MFMT\n" + molfile(""),
        "RXN:VARIATION(1):TEXT": f"{text}+\ndried.\nNa+\nK+\n",
        "RXN:VARIATION(2):CATALYST(1):MOL": "$MFMT\n" + molfile("[AlH4-]"),
        "step": "2\n",
    }
    data = "".join(f"$DTYPE {name}\n$DATUM {value}" for name, value in fields.items())
    first, second = read(f"$RDFILE 1\n$RFMT\n{rxn([molfile('CC=O')], [molfile('CCO')])}{data}", "a.rdf")
    assert [assess(r).step for r in (first, second)] == ["CC=O>CO.[BH4-]>CCO overall", "CC=O>[AlH4-]>CCO overall"]
    assert first.metadata["rxn_variation_1_text"] == f"{text}dried.\nNa+\nK+"
    assert "empty structure" in first.metadata["rxn_variation_1_solvent_2_mol"]
    assert "rxn_variation_1_text" not in second.metadata and second.metadata["step_number"] == "2"


@pytest.mark.parametrize(("name", "count"), [("rinchi-agents.rdf", 2), ("rinchi-variations.rdf", 5)])
def test_database_files_give_overall_reactions_with_reagents(data, name, count):
    results = [assess(record) for record in read_file(data / "formats" / name)]
    assert [(result.mode, bool(result.spectators)) for result in results] == [("overall", True)] * count
