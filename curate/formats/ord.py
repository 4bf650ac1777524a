"""Open Reaction Database files, as overall reactions with their roles, conditions and DOI.

Binary files need `ord-schema`. Text files are read by their field names, since it refuses those of older schemas.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from rdkit import Chem, rdBase

from ..errors import InvalidError, UnreadableError
from ..molecules.smiles import read_smiles
from ..record import Record
from ..steps.notation import WrittenSide, format_sides, joined_sides, read_sides, side_of, split_notation
from ..vocabulary import Mode
from .input_file import InputFile
from .mdl import read_molfile

_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_FIELD = re.compile(
    rf"(?:[\s,;]|#.*(?:\n|\Z))*(?:(?P<close>[}}>])|(?P<name>\w+)\s*:?\s*"
    rf"(?:(?P<open>[{{<])|(?P<strings>(?:(?:{_STRING})\s*)+)|(?P<word>\[[^\]]*\]|[^\s,;{{}}<>\"']+))|(?P<end>\Z))"
)
_NOT_IN_THE_FLASK = {"WORKUP", "INTERNAL_STANDARD", "AUTHENTIC_STANDARD"}
_ROLES = {"REAGENT": "reagents", "CATALYST": "catalysts", "SOLVENT": "solvents"}
_UNITS = {"CELSIUS": "°C", "FAHRENHEIT": "°F", "KELVIN": "K", "DAY": "d", "HOUR": "h", "MINUTE": "min", "SECOND": "s"}
_UNITS |= {"ATMOSPHERE": "atm", "NANOMETER": "nm"}


@dataclass
class Message:
    line: int
    values: dict[str, str] = field(default_factory=dict)
    parts: dict[str, list[Message]] = field(default_factory=dict)

    def all(self, path: str) -> list[Message]:
        found = [self]
        for name in filter(None, path.split(".")):
            found = [part for message in found for part in message.parts.get(name, ())]
        return found

    def text(self, path: str) -> str:
        """The first value at a path such as `provenance.doi`, or ""."""
        parent, _, name = path.rpartition(".")
        return next((message.values[name] for message in self.all(parent) if name in message.values), "")


def ord_text_records(file: InputFile) -> Iterator[Record]:
    """Of a dataset, or of one reaction."""
    root = _parse(file.name, file.text)
    is_reaction = bool(root.all("inputs") or root.all("identifiers"))
    reactions = [root] if is_reaction else root.all("reactions")
    return (_record(file.name, reaction.line, reaction) for reaction in reactions)


def ord_binary_records(file: InputFile, rows: Iterable[bytes] | None = None) -> Iterator[Record]:
    """Of a dataset or one reaction; or of these `rows` of a Parquet file, each a reaction."""
    try:
        from google.protobuf.message import DecodeError
        from ord_schema.proto.dataset_pb2 import Dataset
        from ord_schema.proto.reaction_pb2 import Reaction
    except ImportError:
        raise InvalidError(
            f'{file.name} needs the Open Reaction Database\'s schema: install it with pip install ".[ord]".'
        ) from None

    def whole_file() -> Iterable[object]:
        """The bytes do not say which they are, and one reaction can pass for a dataset of empty ones."""
        with suppress(DecodeError, UnicodeDecodeError):
            reactions = Dataset.FromString(file.data).reactions
            if reactions and (reactions[0].inputs or reactions[0].outcomes):
                return list(reactions)
        return [Reaction.FromString(file.data)]

    try:
        reactions = whole_file() if rows is None else map(Reaction.FromString, rows)
        for place, reaction in enumerate(reactions, 1):
            yield _record(file.name, place, _parse(file.name, str(reaction)))
    except DecodeError, UnicodeDecodeError:
        raise InvalidError(f"{file.name} is not a whole Open Reaction Database file: fetch it again.") from None


def _parse(file: str, text: str) -> Message:
    """Protocol buffers' text format."""
    nested, place, line = [Message(1)], 0, 1
    while match := _FIELD.match(text, place):
        place, line = match.end(), line + match[0].count("\n")
        if match["open"]:
            nested[-1].parts.setdefault(match["name"], []).append(part := Message(line))
            nested.append(part)
        elif match["name"]:
            nested[-1].values[match["name"]] = match["word"] or _unquoted(match["strings"])
        elif match["close"] and len(nested) > 1:
            nested.pop()
        elif match["end"] is not None and len(nested) == 1:
            return nested[0]
        else:
            break
    raise InvalidError(f"{file}:{line}: This is not an Open Reaction Database text file, or it is cut short.")


def _unquoted(strings: str) -> str:
    written = "".join(string[1:-1] for string in re.findall(_STRING, strings))
    if "\\" not in written:
        return written
    # Its escapes are C's, and stand for the bytes of UTF-8.
    known = re.sub(
        r"""\\(?:([0-7]|x[0-9a-fA-F]{2}|[abfnrtv\\'"])|.)""", lambda m: m[0] if m[1] else "\\" + m[0], written
    )
    return codecs.decode(known.encode(), "unicode_escape").encode("latin-1", "replace").decode(errors="replace")


def _record(file: str, line: int, reaction: Message) -> Record:
    roles: dict[str, list[Message]] = {}
    for compound in reaction.all("inputs.value.components"):
        if (role := compound.text("reaction_role")) not in _NOT_IN_THE_FLASK:
            roles.setdefault(_ROLES.get(role, "reactants"), []).append(compound)
    products = _products(reaction)
    metadata = {
        **{role: "; ".join(dict.fromkeys(map(_name, roles.get(role, ())))) for role in _ROLES.values()},
        "conditions": ", ".join(filter(None, _conditions(reaction))),
        "citation": reaction.text("provenance.doi") or reaction.text("provenance.patent"),
        "doi": reaction.text("provenance.doi"),
        "notes": reaction.text("notes.procedure_details"),
        "yield": next(filter(None, map(_yield, products)), ""),
        "reaction_name": _identifier(reaction, "REACTION_TYPE", "NAME"),
        "reaction_id": reaction.text("reaction_id"),
    }
    metadata = {name: text for name, text in metadata.items() if text}
    try:
        return Record(f"{_smiles(reaction, roles, products)} {Mode.OVERALL}", file, line, metadata=metadata)
    except UnreadableError as error:
        text = ">>".join(".".join(map(_name, side)) or "?" for side in (roles.get("reactants", []), products))
        return Record(text, file, line, metadata=metadata, problem=str(error))


def _products(reaction: Message) -> list[Message]:
    """Of the last outcome that has any: those desired, if some are marked so."""
    listed = next(filter(None, (outcome.all("products") for outcome in reversed(reaction.all("outcomes")))), [])
    made = [product for product in listed if product.text("reaction_role") in ("", "UNSPECIFIED", "PRODUCT")]
    return [product for product in made if product.text("is_desired_product").lower() == "true"] or made


def _smiles(reaction: Message, roles: dict[str, list[Message]], products: list[Message]) -> str:
    """A reagent that has only a name stays in the metadata. Without a reactant's structure, the SMILES given serve."""
    given, made = ([_structure(compound) for compound in side] for side in (roles.get("reactants", []), products))
    if not (given and made and all(given + made)):
        if written := _identifier(reaction, "REACTION_CXSMILES", "REACTION_SMILES"):
            return " ".join(filter(None, split_notation(written)[:2]))
        compounds = zip(roles.get("reactants", []) + products, given + made, strict=True)
        if unknown := [_name(compound) for compound, structure in compounds if not structure]:
            raise UnreadableError(f"The record has no structure for '{unknown[0][:60]}'.")
        raise UnreadableError("The reaction needs both reactants and products.")
    agents = [_structure(compound) for role in _ROLES.values() for compound in roles.get(role, ())]
    sides = ({side.smiles: side for side in own if side}.values() for own in (given, agents, made))
    return format_sides([joined_sides(list(side)) for side in sides])


def _identifier(message: Message, *kinds: str) -> str:
    """Older schemas hold a product's identifiers one level down."""
    identifiers = message.all("identifiers") + message.all("compound.identifiers")
    return next((each.text("value").strip() for kind in kinds for each in identifiers if each.text("type") == kind), "")


def _name(compound: Message) -> str:
    return _identifier(compound, "NAME", "IUPAC_NAME", "SMILES", "CXSMILES", "CAS_NUMBER", "INCHI", "CUSTOM")


def _structure(compound: Message) -> WrittenSide | None:
    if smiles := _identifier(compound, "CXSMILES", "SMILES"):
        side, *_ = read_sides(split_notation(smiles))
        read_smiles(side.smiles)
        return side
    if inchi := _identifier(compound, "INCHI"):
        with rdBase.BlockLogs():
            mol = Chem.MolFromInchi(inchi)
        return WrittenSide(Chem.MolToSmiles(mol), {}) if mol else None
    blocks = (each.text("value") for each in compound.all("identifiers") if each.text("type") == "MOLBLOCK")
    return next((side_of([read_molfile(block, "A compound")]) for block in blocks), None)


def _conditions(reaction: Message) -> Iterator[str]:
    def quantity(path: str) -> str:
        units = reaction.text(f"{path}.units")
        value = _number(reaction.text(f"{path}.value") or "0")  # a zero may be left out
        return f"{value} {_UNITS.get(units, units.lower())}" if units else ""

    def kind(path: str) -> str:
        name = reaction.text(f"{path}.type")
        return reaction.text(f"{path}.details") if name == "CUSTOM" else name.replace("_", " ").lower()

    is_ambient = kind("conditions.temperature.control") == "ambient"
    yield quantity("conditions.temperature.setpoint") or ("room temperature" if is_ambient else "")
    if reaction.text("conditions.reflux") == "true":
        yield "reflux"
    yield quantity("conditions.pressure.setpoint")
    if atmosphere := kind("conditions.pressure.atmosphere"):
        yield f"under {atmosphere}"
    if (lamp := kind("conditions.illumination")) not in ("", "ambient", "dark"):
        yield f"light ({' '.join(filter(None, (lamp, quantity('conditions.illumination.peak_wavelength'))))})"
    if cell := kind("conditions.electrochemistry"):
        yield f"electrolysis ({cell})"
    if ph := reaction.text("conditions.ph"):
        yield f"pH {_number(ph)}"
    yield quantity("outcomes.reaction_time")
    yield reaction.text("conditions.details")


def _yield(product: Message) -> str:
    measured = (each.text("percentage.value") for each in product.all("measurements") if each.text("type") == "YIELD")
    value = next(filter(None, measured), product.text("compound_yield.value"))
    return f"{_number(value)}%" if value else ""


def _number(text: str) -> str:
    """They are stored in single precision, which some writers spell out to 17 digits."""
    try:
        return f"{float(text):.6g}"
    except ValueError:
        return text
