import random
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

from curlyarrow.curate.assess import assess
from curlyarrow.curate.checks.species import default_rules
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.generation.choices import filled, shuffled_choices
from curlyarrow.curate.generation.elementary import built_in_templates, read_templates
from curlyarrow.curate.generation.from_step import template_text
from curlyarrow.curate.generation.overall import reaction_types
from curlyarrow.curate.generation.sampling import sample_templates
from curlyarrow.curate.generation.substrates import enumerated, suitable
from curlyarrow.curate.molecules.smiles import flat_spelling
from curlyarrow.curate.spectators.edit import without_spectators
from curlyarrow.curate.steps.step import Step, parse_reaction
from support import starter_steps

OWN = '[mine]\ncore = "[OH-:1].[CH2:2]({R})[Br:3]"\narrows = "1=2;2,3=3"\n'


def sampled(templates, size, seed=0):
    return sample_templates(templates, size, seed, default_rules(), lambda done: None)


def test_every_built_in_template_gives_distinct_sound_steps_that_a_seed_repeats():
    first, again, other = (
        [row for sample in sampled(built_in_templates(), 3, seed).values() for row in sample.rows] for seed in (1, 1, 2)
    )
    assert len({row["key"] for row in first}) == 3 * len(built_in_templates()) >= 90
    assert not any(assess(row["step"]).findings for row in first) and first == again != other
    assert {row["mode"] for row in first} == {"polar", "radical", "pericyclic"}


def test_sampling_is_complete_and_never_lists_the_space():
    small = list(shuffled_choices({"a": "xyz", "b": "pq"}, random.Random(0)))
    assert sorted(choice["a"] + choice["b"] for choice in small) == ["xp", "xq", "yp", "yq", "zp", "zq"]
    assert len(list(islice(shuffled_choices({str(n): "abcdefgh" for n in range(40)}, random.Random(0)), 5))) == 5


def test_a_substituents_ring_does_not_close_the_cores():
    assert Chem.CanonSmiles(filled("C1C({R})O1", {"R": "C1CC1"})) == Chem.CanonSmiles("C1OC1C2CC2")


def test_exclusions_and_symmetric_twins_are_dropped():
    templates = read_templates("t.toml", OWN + 'exclude = ["c"]\nsites.R = ["CC", "[CH2]C", "c1ccccc1", "C"]')
    assert sorted(Step.parse(row["step"]).plain_products for row in sampled(templates, 9)["mine"].rows) == [
        "CCCO.[Br-]",
        "CCO.[Br-]",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [("core = ", "not valid TOML"), ("", "no template"), ("\n" + OWN, "t.toml:2: .*'R'"),
     (OWN + "sites.R = 'C'", "list of text"),
     (OWN + 'sites.R = ["C", "C("]', "not valid SMILES"), (OWN + "site = 1", "'site' is not a field"),
     (OWN + 'sites.R = ["@R"]', "no list"), (OWN + 'sites.R = ["C"]\nexclude = ["[["]', "SMARTS")],
)  # fmt: skip
def test_a_faulty_template_is_a_clear_error(text, message):
    with pytest.raises(CurlyarrowError, match=message):
        read_templates("t.toml", text)


@given(st.sampled_from(starter_steps()))
@settings(max_examples=80)
def test_a_template_from_a_step_gives_that_step_back(text):
    (template,) = read_templates("t.toml", template_text('a "name"', text))
    made = Step.parse(template.make({site: members[0] for site, members in template.sites.items()}))
    expected = Step.parse(without_spectators(text))
    assert len({flat_spelling(Chem.MolFromSmiles(s.plain_products, sanitize=False))[0] for s in (made, expected)}) == 1


def test_the_75_reaction_types_give_their_examples():
    types = reaction_types()
    assert len(types) == 75 and len({kind.family for kind in types}) == 5
    for kind in types:
        substrate, product = kind.example.split()
        made = kind.make({"substrate": substrate, **{site: members[0] for site, members in kind.sites.items()}})
        assert parse_reaction(made).plain_products == Chem.CanonSmiles(product) and not assess(made).findings, kind.name


def test_no_reaction_is_made_where_a_mixture_or_a_rearrangement_would_come():
    (addition,) = (kind for kind in reaction_types() if kind.name == "hydrohalogenation")
    for substrate, message in (("CC=CCC", "mixture"), ("C=CC(C)C", "another way")):
        with pytest.raises(CurlyarrowError, match=message):
            addition.make({"substrate": substrate, "X": "Br"})


def test_substrates_have_one_group_every_halogen_and_no_neopentyl():
    found = set(enumerated(range(1, 7)))
    assert {"CCF", "CCCl", "CCBr", "CCI", "CC(=O)I", "C=O", "CC(C)(C)O", "C1=CCCCC1", "CC#N", "COC(C)=O"} <= found
    assert "CC(C)(C)CO" not in found and max(Chem.MolFromSmiles(smiles).GetNumAtoms() for smiles in found) == 6
    own = ("OCCO", "C=CC=O", "c1ccccc1O", "O=C1CCCO1", "C" * 10 + "O", "CC[O-]", "C[C@H](O)CC")
    assert suitable(map(Chem.MolFromSmiles, own), range(1, 11)) == ["CCC(C)O"]
