"""A drawing's schemes as records: a mechanism for each scheme, with a record for each of its steps."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from itertools import chain, combinations
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from ...errors import InvalidError, UnreadableError
from ...inference.bridge import bridge
from ...inference.infer import infer_step
from ...molecules.smiles import plain_smiles, read_smiles, remapped, write_smiles
from ...record import Record
from ...steps.arrows import Arrows, touched_atoms
from ...steps.notation import WrittenSide, format_sides, joined_sides
from ...steps.step import OverallReaction, Step, parse_reaction
from ...vocabulary import Level, Mode
from ...wording import counted, listed
from ..input_file import InputFile
from ..xml_files import read_xml
from .cdx import SIGNATURE, read_cdx
from .chemdraw import chemdraw_pages
from .drawn_arrows import drawn_steps, separate_groups
from .layout import schemes_on
from .marvin import marvin_pages
from .page import Page, PageCurl, PageMolecule, Transition
from .reagents import as_structure, named_molecules
from .snapping import meanings

_PAGES: dict[str, Callable[[Element], Iterator[Page]]] = {"cml": marvin_pages, "CDXML": chemdraw_pages}
_MISMATCH = "The drawn arrows do not give the next structure."
_MECHANISTIC_SHARE = 0.25  # of a scheme's arrows that have curly ones; a synthesis may explain one of its steps
_MOST_TO_THIN = 6  # arrows on one structure
_MOST_AGENTS = 2  # that are tried as reactants of a step that has no arrows
_MOST_BRIDGES = 3  # searches for one transition, of up to a second each


class _Entry(NamedTuple):
    text: str
    note: str = ""
    problem: str | None = None


def drawing_records(file: InputFile) -> Iterator[Record]:
    """A record's line is its place among the file's steps."""
    schemes = [(page, scheme) for page in _pages(file) for scheme in _schemes(file, page)]
    if not schemes:
        raise InvalidError(f"{file.name} holds no steps: it has no reaction arrow or curly arrow at a structure.")
    numbers: Counter[str] = Counter()
    stem = Path(file.name.removesuffix(".gz")).stem
    for place, (page, scheme) in enumerate(schemes, 1):
        name = page.about.get("mechanism", stem)
        if len(schemes) > 1 and not (page.listed and "mechanism" in page.about):
            name = f"{name} (scheme {place})"
        is_mechanism = sum(bool(_curls(page, each)) for each in scheme) >= _MECHANISTIC_SHARE * len(scheme)
        for transition in scheme:
            reached = page.holding(touched_atoms(arrow for curl in _curls(page, transition) for arrow in curl.named))
            transition.agents += [each for each in reached if each not in transition.reactants + transition.agents]
            about = _about(transition) | page.about
            for entry in _entries(transition, _curls(page, transition), is_mechanism, file.choice.level):
                numbers[name] += 1
                metadata = about | {"mechanism": name, "step_number": str(numbers[name])}
                if entry.note:
                    metadata["reading"] = entry.note
                if entry.note.startswith(_MISMATCH):
                    file.announce(f"{file.name}: {name}, step {numbers[name]}: {entry.note}")
                yield Record(entry.text, file.name, numbers.total(), metadata=metadata, problem=entry.problem)


def _pages(file: InputFile) -> list[Page]:
    try:
        root = read_cdx(file.data) if file.data.startswith(SIGNATURE) else read_xml(BytesIO(file.data))
        return list(_PAGES[root.tag](root))
    except ParseError, ValueError, LookupError, RecursionError:
        raise InvalidError(
            f"{file.name} is not a whole Marvin or ChemDraw document: open it and save it again."
        ) from None


def _schemes(file: InputFile, page: Page) -> list[list[Transition]]:
    if not page.listed:
        _recognise_formulas(page)
    schemes = [kept for scheme in schemes_on(page) if (kept := [each for each in scheme if _is_step(page, each)])]
    used = {s for scheme in schemes for each in scheme for s in each.reactants + each.agents + each.products}
    if schemes and (unused := [each for each in page.structures if each not in used and not each.text]):
        file.announce(f"{file.name}: passed over {counted(len(unused), 'structure')} that no arrow leads to or from.")
    return schemes


def _recognise_formulas(page: Page) -> None:
    """Text such as H2O takes part in a scheme as a structure does."""
    number = 10**6  # above any drawn atom's
    for text in list(page.texts):
        if structure := as_structure(text, number):
            number += len(structure.points)
            page.texts.remove(text)
            page.structures.append(structure)


def _is_step(page: Page, transition: Transition) -> bool:
    if not transition.reactants:
        return False
    return bool(_curls(page, transition)) or (bool(transition.products) and not transition.is_resonance)


def _curls(page: Page, transition: Transition) -> list[PageCurl]:
    return [curl for curl in page.curls if page.owners[curl] in transition.reactants + transition.agents]


def _about(transition: Transition) -> dict[str, str]:
    structures = transition.reactants + transition.agents + transition.products
    generic = dict.fromkeys(label for structure in structures for label in structure.generic)
    about = {"conditions": "\n".join(transition.conditions), "generic_groups": listed(generic) if generic else ""}
    return {name: text for name, text in about.items() if text}


def _entries(transition: Transition, curls: list[PageCurl], is_mechanism: bool, level: Level | None) -> list[_Entry]:
    """By the drawn arrows; else by a search for arrows; else as it stands, to be mended."""
    given = transition.reactants + [agent for agent in transition.agents if not agent.text or curls]
    written = format_sides([_side(given), WrittenSide("", {}), _side(transition.products or given)])
    structures = transition.reactants + transition.agents + transition.products
    if problem := next((structure.problem for structure in structures if structure.problem), None):
        return [_Entry(written, problem=problem)]
    try:
        sides = Step.parse(written)
        if curls:
            return _by_arrows(transition, sides, curls)
        if level == Level.OVERALL:
            return [_overall(transition)]
        may_be_overall = not is_mechanism and level != Level.ELEMENTARY
        has_reagents = bool(transition.agents or transition.conditions)
        if found := _searched(transition, may_bridge=not (may_be_overall and has_reagents)):
            return found
        return [_overall(transition) if may_be_overall else _Entry(str(_unmapped(sides)))]
    except UnreadableError as error:
        return [_Entry(written, problem=str(error))]


def _by_arrows(transition: Transition, sides: Step, curls: list[PageCurl]) -> list[_Entry]:
    points = {n: point for each in transition.reactants + transition.agents for n, point in each.points.items()}
    choices = [meanings(curl, sides.reactant_mol, points) for curl in curls]
    if steps := drawn_steps(sides, choices, bool(transition.products)):
        return [_Entry(str(step)) for step in steps]
    choices = [own for own in choices if own]
    arrows = tuple(own[0][1] for own in choices)
    if transition.products and not transition.is_stated:
        # Each branch of a fork has its own arrows on the one structure, and not every curve moves electrons.
        if transition.is_fork or not curls[0].named:
            for group in _subsets(arrows):
                if steps := drawn_steps(sides, [choices[i] for i in group], has_products=True):
                    note = "Only some of the drawn arrows lead to the next structure."
                    return [_Entry(str(step), note) for step in steps]
        if curls[0].named and (steps := drawn_steps(sides, choices, has_products=False)):
            return [_Entry(str(step), f"{_MISMATCH} The products are the arrows' own.") for step in steps]
    # Arrows that name their atoms are what the author meant, so their faults are reported and not mended.
    if transition.products and not curls[0].named and (found := _searched(transition, may_bridge=True)):
        return [entry._replace(note=f"{_MISMATCH} {entry.note}") for entry in found]
    used = {sides.reactant_atoms[number].GetIdx(): number for number in touched_atoms(arrows)}
    reactants = write_smiles(remapped(sides.reactant_mol, used))
    products = sides.plain_products if transition.products else reactants
    return [_Entry(str(replace(sides, reactants=reactants, products=products, arrows=arrows)))]


def _subsets(arrows: Arrows) -> list[Sequence[int]]:
    """Of their places: each group that shares atoms, and then all but one or two."""
    places = range(len(arrows))
    sizes = [size for size in (len(arrows) - 1, len(arrows) - 2) if size > 0 and len(arrows) <= _MOST_TO_THIN]
    return [*separate_groups(arrows), *(kept for size in sizes for kept in combinations(places, size))]


def _searched(transition: Transition, may_bridge: bool) -> list[_Entry] | None:
    """The steps are given without their arrows, which are then found again and marked as inferred."""
    attempts = list(_attempts(transition))
    for sides in attempts:
        if infer_step(sides):
            return [_Entry(str(sides), "The arrows were inferred.")]
    if not may_bridge:
        return None
    for sides in attempts[:_MOST_BRIDGES]:
        if run := bridge(sides, conditions="\n".join(transition.conditions)):
            note = f"It was bridged by {counted(len(run.steps), 'inferred step')}"
            note += f", with {listed(run.added)} added." if run.added else "."
            return [_Entry(step.smiles, note) for step in run.steps]
    return None


def _attempts(transition: Transition) -> Iterator[Step]:
    """With the fewest agents first; and with and without what joins the products for the next step."""
    agents = _agents(transition)
    chosen = chain.from_iterable(combinations(agents, size) for size in range(_MOST_AGENTS + 1))
    main = max(transition.products, key=lambda structure: len(structure.side.smiles))
    for extra in chosen:
        for products in [transition.products, [main]][: len(transition.products)]:
            sides = [joined_sides([_side(transition.reactants), *extra]), WrittenSide("", {}), _side(products)]
            step = _unmapped(Step.parse(format_sides(sides)))
            if step.product_mol.GetNumHeavyAtoms() <= step.reactant_mol.GetNumHeavyAtoms():
                yield step


def _agents(transition: Transition) -> list[WrittenSide]:
    drawn = {plain_smiles(read_smiles(agent.side.smiles)): agent.side for agent in transition.agents}
    typed = {agent.text for agent in transition.agents}
    named = (smiles for words in transition.conditions if words not in typed for smiles in named_molecules(words))
    return list(({smiles: WrittenSide(smiles, {}) for smiles in named} | drawn).values())


def _overall(transition: Transition) -> _Entry:
    sides = [_side(transition.reactants), joined_sides(_agents(transition)), _side(transition.products)]
    reaction = parse_reaction(f"{format_sides(sides)} {Mode.OVERALL}")
    assert isinstance(reaction, OverallReaction)
    plain = reaction.plain_reactants, reaction.plain_products, reaction.plain_reagents
    return _Entry(str(OverallReaction(*plain, stereo_groups=reaction.stereo_groups)))


def _side(structures: Sequence[PageMolecule]) -> WrittenSide:
    return joined_sides([structure.side for structure in structures])


def _unmapped(step: Step) -> Step:
    return replace(step, reactants=step.plain_reactants, products=step.plain_products)
