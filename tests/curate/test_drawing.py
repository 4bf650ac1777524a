from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curlyarrow.apps.pictures import row_picture
from curlyarrow.curate.checks.species import default_rules
from curlyarrow.curate.draw.layout import BOND, arrange, new_bonds
from curlyarrow.curate.draw.products import products_like
from curlyarrow.curate.record import Record
from curlyarrow.curate.rows import assessed_row, findings_of
from curlyarrow.curate.starter import flawed_records
from curlyarrow.curate.steps.step import Step
from support import starter_steps


def drawn(record):
    row = assessed_row(record, default_rules())
    svg = row_picture(row, [atom for finding in findings_of(row) for atom in finding.atoms])
    assert "nan" not in svg
    return row, ElementTree.fromstring(svg)


@given(st.sampled_from(starter_steps()))
def test_every_arrow_label_and_spectator_is_drawn(text):
    row, picture = drawn(Record(text))
    heads = [len(arrow[1].get("points").split()) - 2 for arrow in picture.findall(".//*[@class='arrow']")]
    assert heads == [arrow.electrons for arrow in Step.parse(text).arrows]  # a fish-hook has one barb
    for mark, count in (("source", 1), ("sink", 1), ("spectator", len(row["spectators"]))):
        assert len(picture.findall(f".//*[@class='{mark}']")) == count


def test_flawed_steps_are_drawn_with_their_atoms_ringed():
    for record in flawed_records():
        if assessed_row(record, default_rules())["step"]:
            row, picture = drawn(record)
            assert bool(picture.findall(".//*[@class='finding']")) == any(f.atoms for f in findings_of(row))


def test_reacting_atoms_face_each_other():
    step = Step.parse("CCCCCCCC[O-:1].CCCCCCCC[CH2:2][Br:3]>>C 1=2;2,3=3")
    (bond,) = new_bonds(step.reactant_mol, step.indexed_arrows)
    source, sink = arrange(step.reactant_mol, [bond])[list(bond)]
    assert 2 * BOND < (sink - source).real < 3.5 * BOND


@pytest.mark.parametrize(
    "text",
    [
        "[O-:1][C:2]1([Cl:3])CCCC1>>[O:1]=[C:2]1CCCC1.[Cl-:3] 1=2;2,3=3",
        "C[C:2]1([Br:3])CCCCC1>>C[C+:2]1CCCCC1.[Br-:3] 2,3=3",
    ],
)
def test_a_ring_atom_that_loses_a_group_has_the_other_one_centred(text):
    step = Step.parse(text)
    before = step.reactant_mol
    products = products_like(before, arrange(before), step.product_mol, step.indexed_arrows)
    ring, points = max(products, key=lambda product: len(product[1]))
    outside = points[0]  # the first atom, whose neighbour is the second
    left, right = (points[atom.GetIdx()] for atom in ring.GetAtomWithIdx(1).GetNeighbors() if atom.IsInRing())
    assert abs(outside - left) == pytest.approx(abs(outside - right), abs=0.05)
