import random
from collections import Counter
from itertools import pairwise

import pytest
from rdkit import Chem

from curlyarrow.curate.assess import assess
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.explain.language import mechanism_templates, vocabulary
from curlyarrow.curate.explain.matching import explain_by_template
from curlyarrow.curate.explain.salts import as_ions
from curlyarrow.curate.explain.variation import explain_example, plain_examples, varied_mechanisms, varied_reactions
from curlyarrow.curate.explain.workup import neutral_spelling
from curlyarrow.curate.generation.overall import reaction_types
from curlyarrow.curate.molecules.smiles import read_smiles

TEMPLATES = mechanism_templates()


def explain(reaction):
    return explain_by_template(*reaction.split(">>"))


def molecules(smiles):
    return Counter(smiles.split("."))


def changes(explanation):
    """What each step uses up and makes."""
    sides = ((molecules(step.plain_reactants), molecules(step.plain_products)) for step in explanation.steps)
    return [">>".join(".".join(sorted(side.elements())) for side in (a - b, b - a)) for a, b in sides]


@pytest.mark.parametrize("template", TEMPLATES, ids=lambda template: template.name)
def test_a_template_explains_its_examples_in_steps_that_join(template):
    assert template.examples
    for example in plain_examples(template):
        explanation = explain_example(template, example)
        assert explanation, example
        for before, after in pairwise(explanation.steps):
            assert molecules(before.plain_products) <= molecules(after.plain_reactants)
        made = {neutral_spelling(read_smiles(smiles)) for smiles in explanation.steps[-1].plain_products.split(".")}
        assert neutral_spelling(read_smiles(explanation.product)) in made


@pytest.mark.parametrize(
    "reaction",
    [
        "OCc1ccccc1.CS(C)=O.O=C(Cl)C(=O)Cl.CCN(CC)CC>>O=Cc1ccccc1",
        "O=[N+]([O-])c1ccccc1.[Fe].Cl>>Nc1ccccc1",
        "CCOC(C)=O.CC(=O)c1ccccc1.[H-].[Na+]>>CC(=O)CC(=O)c1ccccc1",
        "COc1ccc(COCCC)cc1.N#CC1=C(C#N)C(=O)C(Cl)=C(Cl)C1=O.O>>OCCC",
        "CCC(=O)O.OCC.C(=NC1CCCCC1)=NC1CCCCC1.CN(C)c1ccncc1>>CCC(=O)OCC",
        "Brc1ccccc1.CCCC[Li].O=CC.O.CCOC(C)=O>>CC(O)c1ccccc1",
    ],
)
def test_the_checks_find_nothing_in_a_sound_mechanism(reaction):
    assert [finding.code for step in explain(reaction).steps for finding in assess(str(step)).findings] == []


def test_template_names_are_distinct():
    assert len({template.name for template in TEMPLATES}) == len(TEMPLATES)


def test_varied_examples_give_steps_without_errors():
    rng = random.Random(0)
    reactions = [(template, next(varied_reactions(template, rng))) for template in rng.sample(TEMPLATES, 60)]
    explained = [found for template, reaction in reactions if (found := explain_example(template, reaction))]
    assert len(explained) >= 57
    for explanation in explained:
        assert all(assess(str(step)).severity != "error" for step in explanation.steps), explanation.template


def varied(name, count):
    return list(varied_mechanisms(count, 0, [template for template in TEMPLATES if template.name == name]))


def test_varied_mechanisms_swap_reagents_and_list_work_ups_that_wait():
    explained = varied("Corey–Fuchs alkyne synthesis", 40)
    first_flasks = [molecules(explanation.steps[0].plain_reactants) for explanation in explained]
    assert len({molecule for flask in first_flasks for molecule in flask if "Li" in molecule}) > 1
    assert any("O" in dict(explanation.held_back) for explanation in explained)
    assert not any("O" in flask for flask in first_flasks)
    assert explained == varied("Corey–Fuchs alkyne synthesis", 40)


def test_a_flask_that_lacks_its_reagent_is_not_varied():
    assert varied("Fischer esterification", 3)
    assert varied("esterification with an unrecorded acid", 3) == []


@pytest.mark.parametrize(
    ("reaction", "template"),
    [
        ("CCCI.C[O-].[Na+]>>CCCOC", "SN2 substitution"),
        ("CCCCBr.[S-]C#N.[K+]>>CCCCSC#N", "SN2 substitution"),
        ("Br[Mg]c1ccc(C)cc1.CO>>Cc1ccccc1", "quench of an organometallic reagent"),
        ("Cc1ccc(C)o1.O.Cl>>CC(=O)CCC(C)=O", "hydrolysis of a furan"),
        ("CC(=O)CC(C)=O.CNN.CCO>>Cc1cc(C)n(C)n1", "Knorr synthesis"),
        ("NC(=O)c1ccccc1.O=P(Cl)(Cl)Cl>>N#Cc1ccccc1", "nitrile from an amide"),
        ("Nc1ccccc1.O=N[O-].[Na+].CC(=O)O.[I-].[K+]>>Ic1ccccc1", "displacement of a diazonium salt"),
    ],
)
def test_a_complete_flask_is_explained_with_nothing_added(reaction, template):
    explanation = explain(reaction)
    assert explanation.template.startswith(template)
    assert set(explanation.added) <= {"O"}


def test_saponification_holds_the_acid_back_for_the_work_up():
    explanation = explain("CCOC(=O)c1ccccc1.[Na+].[OH-].Cl.C1CCOC1>>OC(=O)c1ccccc1")
    assert changes(explanation) == [
        "CCOC(=O)c1ccccc1.[OH-]>>CCOC([O-])(O)c1ccccc1",
        "CCOC([O-])(O)c1ccccc1>>CC[O-].O=C(O)c1ccccc1",
        "CC[O-].O=C(O)c1ccccc1>>CCO.O=C([O-])c1ccccc1",
        "Cl.O=C([O-])c1ccccc1>>O=C(O)c1ccccc1.[Cl-]",
    ]
    assert (explanation.added, explanation.workup_from, explanation.held_back) == ((), 3, (("Cl", 3),))
    assert all("C1CCOC1" in molecules(step.plain_reactants) for step in explanation.steps)
    assert "Cl" not in molecules(explanation.steps[0].plain_reactants)


@pytest.mark.parametrize(
    ("flask", "taken_by"),
    [("CCN(CC)CC", "CC[NH+](CC)CC"), ("c1ccncc1", "c1cc[nH+]cc1"), ("[K+].[K+].O=C([O-])[O-]", "O=C([O-])O")],
)
def test_the_base_that_is_there_takes_the_proton(flask, taken_by):
    explanation = explain(f"CC(=O)Cl.CNC.{flask}>>CC(=O)N(C)C")
    assert taken_by in molecules(explanation.steps[-1].plain_products)
    assert not explanation.added


@pytest.mark.parametrize(
    ("reaction", "template", "added"),
    [
        ("Brc1ccccc1.OB(O)c1ccncc1.O.[Na+].[OH-]>>c1ccccc1-c1ccncc1", "Suzuki", ("[Pd]",)),
        ("CC(=O)O.NCc1ccccc1>>CC(=O)NCc1ccccc1", "amide coupling", ("CCN=C=NCCCN(C)C",)),
        ("Cc1ccccc1[N+](=O)[O-].CO>>Cc1ccccc1N", "hydrogenation", ("[Pd]", "[H][H]")),
        ("N#Cc1ccccc1[N+](=O)[O-].O=C[O-].[NH4+]>>N#Cc1ccccc1N", "hydrogenation", ("[Pd]",)),
        ("OC1CCCC1.CI>>COC1CCCC1", "SN2", ("[H-].[Na+]",)),
        ("Clc1ccccn1.C1COCCN1>>c1ccc(N2CCOCC2)nc1", "nucleophilic aromatic", ("O=C([O-])[O-]",)),
        ("Clc1ccccn1.C1COCCN1.[Pd].CC(C)(C)O[Na]>>c1ccc(N2CCOCC2)nc1", "Buchwald", ()),
        ("CC(C)(C)OC(=O)NCCNC(=O)OC(C)(C)C.Cl>>NCCN", "Boc removal, then Boc removal", ()),
    ],
)
def test_only_what_the_record_lacks_is_added(reaction, template, added):
    explanation = explain(reaction)
    assert explanation.template.startswith(template)
    assert explanation.added == added


@pytest.mark.parametrize(
    "reaction",
    [
        "CCCCCC.O>>CCCCCCO",
        "CC(=O)Cl.CN>>CCC(=O)NC",
        "CC(=O)Cl.CN>>CC(=O)Cl",
        "CC(=O)Cl.CN>>CC(=O)NC.C1CC1",
        "O=Cc1ccccc1.[Ag]O[Ag].O>>OC(=O)c1ccccc1",  # not by a chlorite that was never there
        "CC[C@H](C)Br.[Na+].[C-]#N>>CC[C@H](C)C#N",  # with retention
    ],
)
def test_a_product_that_no_mechanism_gives_is_not_explained(reaction):
    assert explain(reaction) is None


def test_substitution_inverts():
    assert explain("CC[C@H](C)Br.[Na+].[C-]#N>>CC[C@@H](C)C#N").template == "SN2 substitution"


@pytest.mark.parametrize(
    ("written", "usual"),
    [
        ("CCO[Na]", "CC[O-].[Na+]"),
        ("[NaH]", "[H-].[Na+]"),
        ("O=C(O[K])O[K]", "O=C([O-])[O-].[K+].[K+]"),
        ("N#C[K]", "[C-]#N.[K+]"),
        ("[Al+3].[Li+].[H-].[H-].[H-].[H-]", "[AlH4-].[Li+]"),
        ("C[Mg+].[Br-]", "C[Mg]Br"),
        ("CCCC[Li]", "[Li]CCCC"),
        ("C[S+](C)[O-]", "CS(C)=O"),
        ("CP(C)(C)->[Pd]<-P(C)(C)C", "CP(C)C.CP(C)C.[Pd]"),
    ],
)
def test_a_salt_has_one_spelling(written, usual):
    assert molecules(as_ions(written)) == molecules(Chem.CanonSmiles(usual))


def test_the_spelling_of_a_reaction_does_not_change_its_mechanism():
    for template in random.Random(1).sample(TEMPLATES, 25):
        flask, product = plain_examples(template)[0].split(">>")
        respelled = (Chem.MolToRandomSmilesVect(read_smiles(side), 1, randomSeed=1)[0] for side in (flask, product))
        assert explain_by_template(*respelled) == explain_by_template(flask, product) is not None


def test_nearly_every_overall_reaction_type_has_a_mechanism():
    unexplained = set()
    for kind in reaction_types():
        substrate, product = kind.example.split()
        choice = {site: members[0] for site, members in kind.sites.items()} | {"substrate": substrate}
        reactants, reagents, _ = kind.make(choice).split(">")
        if not explain_by_template(".".join(filter(None, (reactants, reagents))), product):
            unexplained.add(kind.name)
    assert unexplained == {"ozonolysis of an alkyne", "Tollens oxidation"}


@pytest.mark.parametrize(
    ("needs", "steps", "message"),
    [
        ("[<nothing>:1]", "1+2", "no class of atom called 'nothing'"),
        ("@nothing", "1+2", "no class of reagent called 'nothing'"),
        ("[C:1]", "acylate 1", "should have 4 labels"),
        ("[C:1]", "attack 1", "'attack' is not a verb"),
    ],
)
def test_a_faulty_template_is_named(needs, steps, message):
    with pytest.raises(CurlyarrowError, match=f"In the template 'mine': .*{message}"):
        vocabulary().template("mine", "", {"needs": needs, "steps": steps, "example": ""})
