"""Drawings as files. ChemDraw and Marvin themselves are not to hand, so RDKit and Indigo read what is written."""

from collections import defaultdict
from io import BytesIO
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from indigo import Indigo
from PIL import Image
from rdkit import Chem
from rdkit.Chem import rdChemReactions

from curlyarrow.curate.assess import assess
from curlyarrow.curate.describe.identity import identify
from curlyarrow.curate.draw.drawing import Drawing
from curlyarrow.curate.draw.options import Caption
from curlyarrow.curate.formats.read import read_bytes, read_file
from curlyarrow.curate.molecules.smiles import plain_smiles, read_smiles
from curlyarrow.curate.starter import starter_records
from curlyarrow.curate.steps.step import Step
from curlyarrow.curate.vocabulary import DrawingFormat
from support import SN2, starter_steps

INVERSION = "[OH-:1].C/C=C\\C[C@H:2]([Br:3])C>>C/C=C\\C[C@@H:2]([OH:1])C.[Br-:3] 1=2;2,3=3"
OPEN_ENOLATE = "[OH-:1].C[CH:3]([H:2])[CH:4]=[O:5]>>[OH:1][H:2].C[CH:3]=[CH:4][O-:5] 1=2;2,3=3,4;4,5=5"


def written(text, kind, title=""):
    return Drawing((text,), caption=Caption(title)).to_bytes(DrawingFormat(kind))


def by_rdkit(block, kind):
    if kind == "mrv":
        reaction = rdChemReactions.ReactionFromMrvBlock(block)
    else:
        (reaction,) = rdChemReactions.ReactionsFromCDXMLBlock(block)
    return [[Chem.MolToSmiles(mol) for mol in side] for side in (reaction.GetReactants(), reaction.GetProducts())]


def by_indigo(block, kind):
    reaction = Indigo().loadReaction(block)
    sides = reaction.iterateReactants(), reaction.iterateProducts()
    return [[mol.smiles().split()[0] for mol in side] for side in sides]


@pytest.mark.parametrize("kind", ["cdxml", "mrv"])
@pytest.mark.parametrize("reader", [by_rdkit, by_indigo])
@settings(max_examples=40)
@given(text=st.sampled_from(starter_steps()))
@example(text=INVERSION)
@example(text=OPEN_ENOLATE)
def test_other_toolkits_read_the_molecules_that_were_written(kind, reader, text):
    sides = reader(written(text, kind).decode(), kind)
    identity = identify(Step.parse(text))
    read = [tuple(sorted(plain_smiles(read_smiles(smiles)) for smiles in side)) for side in sides]
    assert read == [identity.core_reactants, identity.core_products]


@pytest.mark.parametrize(("kind", "tag"), [("cdxml", "curve"), ("mrv", "{*}MEFlow")])
def test_an_editor_gets_each_curly_arrow_as_an_object_and_the_title_as_text(kind, tag):
    root = ElementTree.fromstring(written(SN2, kind, title="<Walden> & co\0"))
    assert len(root.findall(f".//{tag}")) == 2
    assert "<Walden> & co" in "".join(root.itertext())


def mechanisms_in(records):
    """Each one's sound steps. A lumped step has no arrows to write, and would come back bridged."""
    mechanisms = defaultdict(list)
    for record in records:
        if "mechanism" in record.metadata and (step := assess(record)).severity != "error":
            mechanisms[record.metadata["mechanism"]].append(step)
    return mechanisms


def assert_survives(steps, name, kind):
    drawing = Drawing(tuple(step.step for step in steps), caption=Caption(name))
    records = list(read_bytes(f"scheme.{kind}", drawing.to_bytes(DrawingFormat(kind))))
    assert [assess(record).key for record in records] == [step.key for step in steps], name
    assert {record.metadata["mechanism"] for record in records} == {name}


@pytest.mark.parametrize("kind", ["cdxml", "mrv"])
def test_the_starter_mechanisms_import_again_to_the_same_keys(kind):
    mechanisms = mechanisms_in(starter_records())
    assert len(mechanisms) >= 44
    for name, steps in mechanisms.items():
        assert_survives(steps, name, kind)


@pytest.mark.parametrize("kind", ["cdxml", "mrv"])
def test_the_reference_mechanisms_import_again_to_the_same_keys(kind, data):
    mechanisms = mechanisms_in(read_file(data / "judgement" / "mechanisms.csv"))
    assert len(mechanisms) == 10
    for name, steps in mechanisms.items():
        assert_survives(steps, name, kind)


@pytest.mark.parametrize("kind", ["cdxml", "mrv"])
@pytest.mark.parametrize(
    "text",
    [
        INVERSION,
        OPEN_ENOLATE,
        "[OH-:1].C[C@H:2]([Br:3])CC>>C[C@@H:2]([OH:1])CC.[Br-:3] |&1:2,7| 1=2;2,3=3",
        "*[O-:1].[2*][13C:2]([2H])=[O:3].[Mg+2]>>*[O:1][13C:2]([2*])([2H])[O-:3].[Mg+2] 1=2;2,3=3",
        "CC[O:3][C@:2](C)([O-:1])O>>CC[O-:3].C[C:2](=[O:1])O 1=2;2,3=3",
        "Cl[C-:1](Cl)[Cl:2].[AlH4-]>>Cl[C:1]Cl.[Cl-:2].[AlH4-] 1,2=2",
    ],
)
def test_stereo_isotopes_and_generic_groups_import_again(text, kind):
    assert_survives([assess(text)], "One step", kind)


def test_a_png_is_black_on_white_at_print_resolution():
    image = Image.open(BytesIO(written(SN2, "png")))
    width = int(ElementTree.fromstring(written(SN2, "svg")).get("width"))
    assert image.info["dpi"][0] == pytest.approx(300, abs=1) and image.width == pytest.approx(width * 300 / 96, abs=2)
    assert image.convert("RGBA").getpixel((1, 1)) == (255, 255, 255, 255) and image.convert("L").getextrema()[0] == 0


def test_a_pdf_carries_its_font():
    pdf = written(SN2, "pdf")
    assert pdf.startswith(b"%PDF") and b"/FontFile" in pdf
