from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curlyarrow.curate.checks.findings import AtomRef
from curlyarrow.curate.checks.species import default_rules
from curlyarrow.curate.describe.labels import labelled_atom
from curlyarrow.curate.draw.layout import BOND, flaws, upright, wrong_double_bonds
from curlyarrow.curate.draw.options import Caption, Marks, Style
from curlyarrow.curate.draw.panel import Panel
from curlyarrow.curate.draw.picture import draw_clickable, draw_molecules, draw_step
from curlyarrow.curate.draw.scheme import lay_out
from curlyarrow.curate.draw.stages import molecules_in
from curlyarrow.curate.molecules.smiles import read_smiles
from curlyarrow.curate.record import Record
from curlyarrow.curate.rows import assessed_row, findings_of
from curlyarrow.curate.starter import flawed_records
from curlyarrow.curate.steps.arrows import parse_arrows
from curlyarrow.curate.steps.draft import Draft
from curlyarrow.curate.steps.step import Step, parse_reaction
from support import respelled, starter_steps


def draw_mechanism(steps, max_width=1100, **caption):
    return lay_out(steps, Style(max_width), caption=Caption(**caption)).page.svg()


def drawn(record):
    row = assessed_row(record, default_rules())
    ringed = [atom for finding in findings_of(row) for atom in finding.atoms]
    svg = draw_step(parse_reaction(row["step"]), labelled_atom(row["source"]), labelled_atom(row["sink"]), ringed)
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
    pictures = [drawn(record) for record in flawed_records() if assessed_row(record, default_rules())["step"]]
    ringed = [bool(picture.findall(".//*[@class='finding']")) for _, picture in pictures]
    assert ringed == [any(f.atoms for f in findings_of(row)) for row, _ in pictures] and sum(ringed) >= 3


def step(line):
    reactants, arrows = line.split()
    return Step.from_arrows(reactants, parse_arrows(arrows))


def panels(*lines, **style):
    page = lay_out([step(line) for line in lines], Style(**style), Marks(numbers=len(lines) == 1)).page
    return [part.item for part in page.parts if isinstance(part.item, Panel)]


def by_map(panel):
    molecules = [structure.molecule for structure in panel.structures]
    return {a.GetAtomMapNum(): panel.atoms[i] for m in molecules for i, a in zip(m.ids, m.atoms, strict=True)}


def found(svg, name):
    return ElementTree.fromstring(svg).findall(f".//*[@class='{name}']")


def words(svg):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(svg).findall(".//{*}text")]


ACETAL = (
    "[O:1]=C1CCC(c2ccccc2)CC1.[H:2][OH2+:3] 1=2;2,3=3",
    "C[OH:1].[OH+:3]=[C:2]1CCC(c2ccccc2)CC1 1=2;2,3=3",
    "C[O+:3]([H:2])C1(O)CCC(c2ccccc2)CC1.[OH2:1] 1=2;2,3=3",
    "COC1([OH:1])CCC(c2ccccc2)CC1.[H:2][OH2+:3] 1=2;2,3=3",
    "C[O:1][C:2]1([OH2+:3])CCC(c2ccccc2)CC1 1=2;2,3=3",
)
MITSUNOBU = "CCOC(=O)[N:2]=[N:3]C(=O)OCC.[P:1](c1ccccc1)(c1ccccc1)c1ccccc1 1=2;2,3=3"


@settings(max_examples=80)
@given(st.sampled_from(starter_steps()), st.integers(0, 99))
def test_however_a_step_is_spelled_its_molecules_are_drawn_apart_and_with_their_geometry(text, seed):
    parts = lay_out([Step.parse(respelled(text, seed))], Style()).page.parts
    drawn_panels = [part.item for part in parts if isinstance(part.item, Panel)]
    assert len(drawn_panels) >= 2
    for panel in drawn_panels:
        points = np.array(list(panel.atoms.values()))
        assert (abs(points[:, None] - points) + BOND * np.eye(len(points))).min() > BOND / 2
        assert not any(any(wrong_double_bonds(*structure[:2])) for structure in panel.structures)


def test_a_scheme_draws_each_intermediate_once_and_holds_it_still():
    rings = [s for panel in panels(*ACETAL) for s in panel.structures if s.molecule.rings]
    assert len(rings) == len(ACETAL) + 1
    places = [{molecule.ids[i]: points[i] for i in molecule.rings[0]} for molecule, points, *_ in rings]
    assert all(later == pytest.approx(places[0]) for later in places)


@pytest.mark.parametrize("width", [450, 700, 1100])
def test_a_scheme_wraps_to_the_width(width):
    svg = draw_mechanism([step(line) for line in ACETAL], max_width=width, citation="A long citation. " * 20)
    assert 0.8 * width < int(ElementTree.fromstring(svg).get("width")) <= width
    assert len(found(svg, "arrow")) == 10 and len(found(svg, "carried")) == 5


def test_steps_that_are_left_out_and_resonance_have_arrows_of_their_own():
    assert len(found(draw_mechanism([step(ACETAL[1]), step(ACETAL[4])]), "gap")) == 1
    enolate = "[OH-:1].[H:2][CH2:3]C(C)=O 1=2;2,3=3", "[O-:1][C:2](C)=[CH2:3].[CH3:4][I:5] 1=2;2,3=3,4;4,5=5"
    assert len(found(draw_mechanism([step(line) for line in enolate]), "resonance")) == 1


def test_a_by_product_that_resembles_the_next_reagent_makes_no_gap():
    scission = "CCCC[Sn](CCCC)(CCCC)S[C:1](SC)[O:2][CH:3]1CCCCC1 1-1,2;2,3-1,2;2,3-3"
    abstraction = "[CH:1]1CCCCC1.CCCC[Sn:3]([H:2])(CCCC)CCCC 1-1,2;2,3-1,2;2,3-3"
    svg = draw_mechanism([step(scission), step(abstraction)])
    assert len(found(svg, "carried")) == 2 and not found(svg, "gap")


def test_captions_and_notes_stay_text():
    text = "<script>*a* & $b$ −78 °C"
    svg = draw_mechanism([step(ACETAL[0])], title=text, conditions=text, citation=text, notes={0: text + "\n\n\0"})
    assert words(svg).count(text) == 4
    assert not {"\n", "*", "$"} & set(svg)  # Markdown would act on these


def test_groups_are_abbreviated_only_where_nothing_happens():
    assert {"Ph3P", "EtO2C", "CO2Et"} <= set(words(draw_step(step(MITSUNOBU))))
    assert set(words(draw_step(step(MITSUNOBU), abbreviate=False, numbers=False))) == {"N", "O", "P"}
    first = "[OH:1]c1ccccc1.[H:2][Br:3] 1=2;2,3=3"
    ring_reacts_later = [step(first), step("[OH2+]c1cc[cH:1][cH:2]c1.[Br+:3] 1,2=2,3")]
    assert "Ph" in "".join(words(draw_step(step(first))))
    assert "Ph" not in "".join(words(draw_mechanism(ring_reacts_later)))


@pytest.mark.parametrize("smiles", ["Cc1cc[13cH]cc1", "Cc1cc[c]cc1", "Cc1cc[c-]cc1", "Cc1ccc([2H])cc1"])
def test_no_abbreviation_hides_an_isotope_a_radical_or_a_charge(smiles):
    assert "Ph" in words(draw_molecules(read_smiles("Cc1ccccc1")))
    assert "Ph" not in words(draw_molecules(read_smiles(smiles)))


def test_the_plain_style_has_no_colour_marks_or_maps():
    svg = draw_step(step(MITSUNOBU), 1, 2, plain=True)
    assert "#" not in svg.replace("&#", "") and not found(svg, "map") and len(found(svg, "arrow")) == 2


@pytest.mark.parametrize(
    ("smiles", "electrons", "charges"),
    [
        ("CCCC[Sn](CCCC)CCCC", 1, 0),
        ("CCCC[SnH](CCCC)CCCC", 0, 0),
        ("Cl[C]Cl", 2, 0),
        ("[K]", 0, 0),
        ("CP(C)(C)->[Pd]<-P(C)(C)C", 0, 0),
        ("CP(C)(C)->[Pd-](Br)<-P(C)(C)C", 0, 1),
        ("C[P+](C)(C)[BH3-]", 0, 2),
    ],
)
def test_radicals_and_charges_are_those_that_a_chemist_writes(smiles, electrons, charges):
    svg = draw_molecules(read_smiles(smiles))
    assert (len(found(svg, "electron")), len(found(svg, "charge"))) == (electrons, charges)


def test_a_finding_names_an_unmapped_atom_as_the_picture_does():
    svg = draw_step(step("CCO[CH2:2][Br:3].[OH-:1] 1=2;2,3=3"), ringed=[AtomRef("reactants", 2, None)])
    assert "atom 3" in words(svg)


def test_reacting_atoms_face_each_other():
    atoms = by_map(panels("CCCCCCCC[O-:1].CCCCCCCC[CH2:2][Br:3] 1=2;2,3=3")[0])
    assert atoms[2].real > atoms[1].real and 1.5 * BOND < abs(atoms[2] - atoms[1]) < 3 * BOND


def test_a_diene_is_s_cis_and_faces_its_dienophile():
    atoms = by_map(panels("C/[CH:1]=[CH:2]/[CH:3]=[CH2:4].[CH2:5]=[CH:6]C=O 1,2=2,3;3,4=4,5;5,6=6,1")[0])
    assert abs(atoms[1] - atoms[4]) == pytest.approx(2 * BOND, rel=0.05)
    assert abs(atoms[4] - atoms[5]) == pytest.approx(abs(atoms[6] - atoms[1]), rel=0.15)


def test_a_chain_is_folded_like_the_ring_that_it_closes():
    before, after = map(by_map, panels("[O-:1]CCCC[CH:2]=[O:3] 1=2;2,3=3"))
    assert [after[n] for n in (1, 2)] == pytest.approx([before[n] for n in (1, 2)])


@pytest.mark.parametrize("line", ["[O-:1][C:2]1([Cl:3])CCCC1 1=2;2,3=3", "C[C:2]1([Br:3])CCCCC1 2,3=3"])
def test_a_ring_atom_that_loses_a_group_has_the_other_one_centred(line):
    ring, points, *_ = next(s for panel in panels(line)[1:] for s in panel.structures if s.molecule.rings)
    centre, outside, left, right = ring.matches("[D3](!@*)(@*)@*")[0]
    assert abs(points[outside] - points[left]) == pytest.approx(abs(points[outside] - points[right]), abs=0.5)
    assert abs(points[outside] - points[centre]) == pytest.approx(BOND, abs=0.5)


@pytest.mark.parametrize(
    "smiles", ["CC1(C)C2CCC1(C)C(=O)C2", "C1C2CC3CC1CC(C2)C3", "C1CN2CCC1CC2", "CN1CCC23c4c5ccc(O)c4OC2C(O)C=CC3C1C5"]
)
def test_bridged_rings_do_not_overlap(smiles):
    (molecule,) = molecules_in(mol := read_smiles(smiles), range(mol.GetNumAtoms()))
    points = upright(molecule)
    assert (abs(points[:, None] - points) + BOND * np.eye(len(points))).min() > 0.5 * BOND
    assert flaws(molecule, points) < 1


def test_a_cage_whose_transition_state_has_an_impossible_valence_is_drawn():
    line = "COC1=C(C2=C(CC3C4C2(CCN3CC5CCC5)[CH+:2]C(=CC4)O)C=C1)[OH:1] 1=2"
    assert len(found(draw_step(step(line)), "arrow")) == 1


def test_a_product_lies_as_its_reactant_did_even_without_arrows():
    page = lay_out([parse_reaction("CCc1ccc2cc(Br)ccc2n1>CO>CCc1ccc2cc(OC)ccc2n1 overall")], Style()).page
    structures = [s for part in page.parts if isinstance(part.item, Panel) for s in part.item.structures]
    rings = [np.sort(s.points[sorted(set().union(*s.molecule.rings))].round(1)) for s in structures if s.molecule.rings]
    assert rings[0] == pytest.approx(rings[1], abs=0.2)


def test_a_step_shows_itself_in_a_notebook():
    assert len(found(step(MITSUNOBU)._repr_svg_(), "arrow")) == 2


def test_a_racemic_centre_says_so():
    text = "[OH-:1].C[C@H:2]([Br:3])CC>>C[C@@H:2]([OH:1])CC.[Br-:3] |&1:2,7| 1=2;2,3=3"
    assert words(draw_step(Step.parse(text))).count("&1") == 2


def test_a_heterolysis_marks_the_bond_as_source_and_the_atom_as_sink():
    svg = draw_step(step("C[C:1](C)(C)[Br:2] 1,2=2"), 1, 1)
    (source,), (sink,) = found(svg, "source"), found(svg, "sink")
    x, y, size = (float(sink.get(name)) for name in ("x", "y", "width"))
    apart = complex(float(source.get("cx")), float(source.get("cy"))) - complex(x + size / 2, y + size / 2)
    assert abs(apart) > size / 2 + float(source.get("r"))


@pytest.mark.parametrize("hydrogen", range(5, 13))
def test_on_the_canvas_a_fish_hook_ends_nearest_to_its_own_atoms(hydrogen):
    draft = Draft("[Cl].CCC").clicked((1,), 1).clicked((hydrogen,), 1)
    svg = draw_clickable(draft.shown(hydrogens=True), draft.arrows, ())
    tip = complex(*map(float, found(svg, "arrow")[0][1].get("points").split()[0].split(",")))
    sites = {s.get("data-site"): complex(float(s.get("cx")), float(s.get("cy"))) for s in found(svg, "site")}
    assert min((site for site in sites if "," not in site), key=lambda s: abs(sites[s] - tip)) in ("1", str(hydrogen))
    assert len(found(svg, "forming")) == 1
