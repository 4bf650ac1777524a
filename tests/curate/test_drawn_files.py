"""Marvin and ChemDraw files, laid out here as a chemist would draw them."""

import cmath
import struct
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curlyarrow.curate.assess import assess
from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.formats.columns import ColumnChoice
from curlyarrow.curate.formats.read import read_bytes, read_file
from curlyarrow.curate.vocabulary import Level
from support import SN2


def read(name, content, **choice):
    data = content.encode() if isinstance(content, str) else content
    return list(read_bytes(name, data, ColumnChoice(**choice), lambda remark: None))


def keys(things):
    return [assess(thing).key for thing in things]


def marvin(atoms, bonds, flows, more=""):
    """An atom is its element and any attributes. A flow is its source and target, then `half` for a fish-hook."""
    listed = "".join(
        f'<atom id="a{n}" elementType="{symbol}" x2="{1.33 * n}" y2="{0.77 * (n % 2)}" {attributes}/>'
        for n, (symbol, _, attributes) in enumerate((atom.partition(" ") for atom in atoms), 1)
    )
    kinds = {1: 'order="1"', "dative": 'convention="cxn:coord"'}
    joined = "".join(f'<bond atomRefs2="a{a} a{b}" {kinds[kind]}/>' for a, b, kind in bonds)
    arrows = ""
    for source, target, *half in flows:
        ends = "".join(f'<MAtomSetPoint atomRefs="{" ".join(f"m1.a{n}" for n in site)}"/>' for site in (source, target))
        arrows += f'<MEFlow headFlags="{2 if half else 0}">{ends}</MEFlow>'
    molecule = f'<molecule molID="m1"><atomArray>{listed}</atomArray><bondArray>{joined}</bondArray>{more}</molecule>'
    return f"<cml><MDocument><MChemicalStruct>{molecule}</MChemicalStruct>{arrows}</MDocument></cml>"


HYDROXIDE = 'O formalCharge="-1"'
ATTACK = [((1,), (1, 2)), ((2, 3), (3,))]


@pytest.mark.parametrize("name", ["a.mrv", "a.cml", "stdin"])
def test_marvin_arrows_make_the_products(name):
    (record,) = read(name, marvin([HYDROXIDE, "C", "Br"], [(2, 3, 1)], ATTACK))
    assert keys([record]) == keys([SN2]) and not assess(record).inferred


def test_fish_hooks_and_independent_steps_come_in_as_drawn():
    flows = [*ATTACK, ((4, 5), (4,), "half"), ((4, 5), (5,), "half")]
    first, second = read("a.mrv", marvin([HYDROXIDE, "C", "Br", "Cl", "Cl"], [(2, 3, 1), (4, 5, 1)], flows))
    assert [(assess(r).mode, assess(r).spectators, r.metadata) for r in (first, second)] == [
        ("polar", ("ClCl",), {"mechanism": "a", "step_number": "1"}),
        ("radical", ("CO", "[Br-]"), {"mechanism": "a", "step_number": "2"}),
    ]


@pytest.mark.parametrize(
    ("atom", "group", "generic"),
    [('R rgroupRef="2"', "[2*]", None), ('C mrvAlias="Ph"', "c1ccccc1", None), ('C mrvAlias="Cys7A"', "*", "Cys7A")],
)
def test_marvin_labels(atom, group, generic):
    (record,) = read("a.mrv", marvin([HYDROXIDE, "C", "Br", atom], [(2, 3, 1), (2, 4, 1)], ATTACK))
    assert keys([record]) == keys([f"[OH-:1].{group}[CH2:2][Br:3]>>{group}[CH2:2][OH:1].[Br-:3] 1=2;2,3=3"])
    assert record.metadata.get("generic_groups") == generic


def test_a_contracted_group_has_its_atoms():
    atoms = '<atom id="b1" elementType="C"/><atom id="b2" elementType="O" attachmentPoint="1"/>'
    bond = '<bond atomRefs2="b1 b2" order="1"/>'
    group = f'<molecule id="g"><atomArray>{atoms}</atomArray><bondArray>{bond}</bondArray></molecule>'
    (record,) = read("a.mrv", marvin([HYDROXIDE, "C", "Br", 'R sgroupRef="g"'], [(2, 3, 1), (2, 4, 1)], ATTACK, group))
    assert keys([record]) == keys(["[OH-:1].CO[CH2:2][Br:3]>>CO[CH2:2][OH:1].[Br-:3] 1=2;2,3=3"])


@pytest.mark.parametrize("ends", [(1, 4), (4, 1)])
def test_a_coordinate_bond_is_the_ligands_pair(ends):
    atoms, bonds = [HYDROXIDE, "C", "Br", 'Zn formalCharge="2"'], [(2, 3, 1), (*ends, "dative")]
    (record,) = read("a.mrv", marvin(atoms, bonds, ATTACK))
    assert keys([record]) == keys(["[Zn+][OH:1].[CH3:2][Br:3]>>[Zn+][OH+:1][CH3:2].[Br-:3] 1=2;2,3=3"])


def test_the_preview_has_each_scheme_and_what_was_passed_over(bench):
    substitution(sheet := Sheet())
    sheet.chain(20j, C, C)
    preview = bench.preview_import("page.cdxml", sheet.xml().encode())
    assert [(each.name, [step.key for _, step in each.steps]) for each in preview.schemes] == [("page", keys([ETHYL]))]
    assert preview.remarks == ("page.cdxml: passed over 1 structure that no arrow leads to or from.",)


def test_arrows_that_cannot_work_are_kept_with_their_molecules():
    result = assess(read("a.mrv", marvin([HYDROXIDE, "C", "Br"], [(2, 3, 1)], ATTACK[:1]))[0])
    assert result.step.endswith(" 1=2") and result.findings[0].code == "octet"


class Sheet:
    """A ChemDraw page. Points are complex numbers, in bond lengths."""

    def __init__(self, turn=1):
        self.parts, self.ids, self.turn = [], count(1), turn

    def at(self, *points):
        return " ".join(f"{(30 * p * self.turn).real:.2f} {(30 * p * self.turn).imag:.2f}" for p in points)

    def chain(self, start, *atoms, orders="1111"):
        """A zigzag of atoms, each a node's attributes or a whole node with `{}` for them."""
        points = [start + 0.87 * i + 0.5j * (i % 2) for i in range(len(atoms))]
        names = [next(self.ids) for _ in atoms]
        nodes = (
            (atom if "{}" in atom else f"<n {{}} {atom}/>").format(f'id="{name}" p="{self.at(point)}"')
            for atom, name, point in zip(atoms, names, points, strict=True)
        )
        bonds = (f'<b id="{next(self.ids)}" B="{a}" E="{b}" Order="{o}"/>' for a, b, o in zip(names, names[1:], orders))  # noqa: B905
        self.parts.append(f"<fragment>{''.join(nodes)}{''.join(bonds)}</fragment>")
        return points

    def text(self, centre, words):
        self.parts.append(f'<t BoundingBox="{self.at(centre - 0.4 - 0.2j, centre + 0.4 + 0.2j)}"><s>{words}</s></t>')

    def arrow(self, tail, head, more='ArrowheadHead="Full"'):
        self.parts.append(f'<arrow Tail3D="{self.at(tail)} 0" Head3D="{self.at(head)} 0" {more}/>')

    def curl(self, start, end, head="Full"):
        points = self.at(start, start, start - 0.6j, end - 0.6j, end, end)
        self.parts.append(f'<curve ArrowheadHead="{head}" CurvePoints="{points}"/>')

    def xml(self):
        return f'<CDXML BondLength="30"><page>{"".join(self.parts)}</page></CDXML>'

    def read(self, **choice):
        return read("page.cdxml", self.xml(), **choice)


C, OXYGEN, BROMINE, OXIDE = "", 'Element="8"', 'Element="35"', 'Element="8" Charge="-1"'
ETHYL = "[OH-:1].C[CH2:2][Br:3]>>C[CH2:2][OH:1].[Br-:3] 1=2;2,3=3"


def substitution(sheet, shake=lambda: 0, first=C):
    (oxygen,), (_, carbon, bromine) = sheet.chain(0, OXIDE), sheet.chain(2.2, first, C, BROMINE)
    sheet.curl(oxygen + 0.3 + shake(), carbon + 0.3j + shake())
    sheet.curl((carbon + bromine) / 2 + 0.15j + shake(), bromine + 0.35 + shake())
    sheet.arrow(5, 7)
    sheet.chain(8, first, C, OXYGEN)


@settings(max_examples=25)
@given(st.floats(0, 7), st.randoms())
def test_curves_snap_however_the_page_is_turned_and_however_shaky_the_hand(angle, random):
    substitution(
        sheet := Sheet(cmath.exp(1j * angle)), lambda: cmath.rect(random.uniform(0, 0.3), random.uniform(0, 7))
    )
    (record,) = sheet.read()
    assert keys([record]) == keys([ETHYL]) and record.metadata == {"mechanism": "page", "step_number": "1"}


NICKNAME = """<n {} NodeType="Nickname"><fragment><n id="901" p="0 0" Element="8"/><n id="902" p="9 0"/>
    <n id="903" p="0 9" NodeType="ExternalConnectionPoint"/><b id="904" B="901" E="902"/><b id="905" B="903" E="901"/>
    </fragment><t p="0 0"><s>MeO</s></t></n>"""


@pytest.mark.parametrize(
    ("node", "group"),
    [
        (NICKNAME, "CO"),
        ('<n {} NodeType="Unspecified"><t p="0 0"><s>EtO</s><s>2</s><s>C</s></t></n>', "CCOC(=O)"),
        ('<n {} NodeType="GenericNickname"><t p="0 0"><s>Ar</s></t></n>', "*"),
    ],
)
def test_chemdraw_labels(node, group):
    substitution(sheet := Sheet(), first=node)
    sheet.parts[-1] = sheet.parts[-1].replace('"90', '"80')
    assert keys(sheet.read()) == keys([ETHYL.replace("C[CH2", f"{group}[CH2")])


def test_a_scheme_runs_on_in_the_next_row_with_reagents_typed_over_its_arrows():
    sheet = Sheet()
    sheet.chain(0 + 5j, C, C, 'Element="8" Charge="1"')  # drawn first, though it comes second
    sheet.curl(1.3 + 5.4j, 2.1 + 5j)
    sheet.arrow(3 + 5j, 5 + 5j)
    sheet.text(4 + 5.6j, "– H2O")
    sheet.chain(6 + 5j, C, 'Charge="1"')
    *_, oxygen = sheet.chain(0, C, C, OXYGEN)
    sheet.arrow(3, 5)
    sheet.text(4 - 0.6j, "H+")
    sheet.text(4 + 0.6j, "80 °C")
    sheet.curl(oxygen - 0.3j, 3.6 - 0.7j)
    records = sheet.read()
    assert keys(records) == keys(["CC[OH:1].[H+:2]>>CC[OH+:1][H:2] 1=2", "C[CH2:1][OH2+:2]>>C[CH2+:1].[OH2:2] 1,2=2"])
    assert [(r.metadata["step_number"], r.metadata["conditions"]) for r in records] == [
        ("1", "H+\n80 °C"),
        ("2", "– H2O"),
    ]


def test_fish_hooks_meet_between_two_molecules():
    sheet = Sheet()
    sheet.chain(0, 'Radical="Doublet"'), sheet.chain(3, f'{BROMINE} Radical="Doublet"')
    sheet.curl(0.3, 1.4, "HalfLeft"), sheet.curl(2.7, 1.6, "HalfRight")
    sheet.arrow(4, 6), sheet.chain(7, C, BROMINE)
    assert keys(sheet.read()) == keys(["[CH3:1].[Br:2]>>[CH3:1][Br:2] 1-1,2;2-1,2"])


def test_curves_that_do_not_give_the_next_structure_are_replaced_and_marked():
    substitution(sheet := Sheet())
    del sheet.parts[3]
    (record,) = sheet.read()
    assert keys([record]) == keys([ETHYL]) and assess(record).inferred
    assert record.metadata["reading"].startswith("The drawn arrows do not give the next structure.")


def test_each_scheme_is_a_mechanism_and_a_synthesis_is_overall():
    substitution(sheet := Sheet())
    sheet.chain(8j, C, C, OXYGEN, orders="12"), sheet.chain(7 + 8j, C, C, OXYGEN)
    sheet.arrow(3 + 8j, 6 + 8j), sheet.text(4.5 + 7.4j, "NaBH4 (2 equiv), MeOH")
    sheet.arrow(10 + 8j, 12 + 8j, 'ArrowheadHead="Full" NoGo="Cross"'), sheet.chain(13 + 8j, C, C)
    step, reduction = sheet.read()
    assert [record.metadata["mechanism"] for record in (step, reduction)] == ["page (scheme 1)", "page (scheme 2)"]
    assert assess(reduction).step == "CC=O>CO.[BH4-].[Na+]>CCO overall"
    assert "overall" not in {assess(record).mode for record in sheet.read(level=Level.ELEMENTARY)}


def test_a_binary_chemdraw_file():
    def thing(tag, number, *parts):
        return struct.pack("<HI", tag, number) + b"".join(parts) + b"\0\0"

    def field(tag, form, *values):
        return struct.pack(f"<HH{form}", tag, struct.calcsize(f"<{form}"), *values)

    def pair(first, x, *more):
        nodes = (thing(0x8004, first + i, field(0x200, "ii", 0, (x + 30 * i) << 16), *more[:i]) for i in (0, 1))
        return thing(0x8003, 0, *nodes, thing(0x8005, 0, field(0x604, "I", first), field(0x605, "I", first + 1)))

    arrow = thing(0x8007, 0, field(0xA00, "h", 1), field(0xA02, "h", 2), field(0x204, "4i", 0, 120 << 16, 0, 60 << 16))
    page = thing(0x8001, 0, pair(1, 0, field(0x402, "h", 35)), arrow, pair(3, 150, field(0x402, "h", 7)))
    data = b"VjCD0100\4\3\2\1" + bytes(10) + thing(0x8000, 0, page)
    assert [record.text for record in read("a.cdx", data)] == ["CBr>>CN overall"]
    with pytest.raises(CurlyarrowError, match="not a whole"):
        read("a.cdx", data[:-9])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY x "xx"><!ENTITY y "&x;&x;">]><cml>&y;</cml>', "not a whole Marvin or ChemDraw"),
        (marvin([HYDROXIDE], [], ATTACK), "not a whole Marvin or ChemDraw"),
        ("<cml><MDocument>", "not a whole Marvin or ChemDraw"),
        (marvin(["C", "O"], [(1, 2, 1)], []), "holds no steps"),
    ],
)
def test_a_file_that_cannot_be_used_gets_one_message(content, message):
    with pytest.raises(CurlyarrowError, match=message):
        read("a.mrv", content)


def test_a_teaching_scheme_is_read_in_order(data):
    results = [assess(record) for record in read_file(data / "drawings/marvin/moodle_07.mrv")]
    assert [(result.severity == "error", result.inferred) for result in results] == [(False, False)] * 4
    assert "Br" in results[0].step and "Br" not in results[-1].step
