"""Turning a step's paths into arrows for the engine."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from rdkit import Chem

from ..steps.arrows import Arrow, Arrows
from ..steps.engine import ArrowError
from ..steps.paths import ElectronPath
from .conjugation import Atoms, alternating, sinks, sources
from .flask import DoesNotRunError, Flask

Path = Sequence[int | str]  # atom indices, with `+` where a bond is made, `-` where one breaks, `~` or `>`

_MOST_READINGS = 16  # a path through fused rings may suit no Kekulé form, and then the next is tried


def push_paths(flask: Flask, paths: Sequence[Path], radical: bool = False) -> None:
    readings = [list(islice(_readings(flask.mol, path, radical), _MOST_READINGS)) for path in paths]
    reason = "No conjugated path lets the electrons through."
    for chosen in product(*readings):
        try:
            flask.push(tuple(arrow for arrows in chosen for arrow in arrows))
        except (ArrowError, DoesNotRunError, Chem.MolSanitizeException) as error:
            reason = str(error)
        else:
            return
    raise DoesNotRunError(reason)


def _readings(mol: Chem.Mol, path: Path, radical: bool) -> Iterator[Arrows]:
    """Makes and breaks alternate, so one written sign settles all the others."""
    if len(path) == 3 and path[1] == ">":
        yield (Arrow((int(path[0]),), (int(path[2]),), 1),)
        return
    place = next((i for i, token in enumerate(path) if token in ("+", "-")), None)
    written = [token for token in path if isinstance(token, int)]
    pieces: list[list[Atoms]] = []
    for i, token in enumerate(path):
        before, after = path[i - 1] if i else None, path[i + 1] if i + 1 < len(path) else None
        if isinstance(token, int):
            pieces.append([(token,)])
        elif token == "~":
            earlier = path[i - 2] if i >= 2 else None
            later = path[i + 2] if i + 2 < len(path) else None
            if not isinstance(before, int):
                assert isinstance(after, int)
                pieces.append([atoms[:-1] for atoms in sources(mol, after, later == "+", written)])
            elif not isinstance(after, int):
                pieces.append([atoms[1:] for atoms in sinks(mol, before, earlier == "+", written)])
            else:
                pieces.append([atoms[1:-1] for atoms in _between(mol, before, after, earlier, later, written)])
    for chosen in product(*pieces):
        ahead = 0 if place is None else _bonds_before(path[:place], chosen)
        breaks_first = place is not None and (path[place] == "-") == (ahead % 2 == 0)
        yield ElectronPath(tuple(atom for piece in chosen for atom in piece), breaks_first, radical).arrows()


def _bonds_before(head: Path, chosen: Sequence[Atoms]) -> int:
    """The head has no signs, so each of its tokens is one piece."""
    return sum(map(len, chosen[: len(head)])) - 1


def _between(mol: Chem.Mol, start: int, end: int, earlier: object, later: object, written: list[int]) -> list[Atoms]:
    """A path that has no sign before it starts at a lone pair, and one that has none after it ends at one."""
    breaks_first, breaks_last = earlier == "+", later != "-"
    found = alternating(mol, start, breaks_first, [atom for atom in written if atom != end])
    return [atoms for atoms in found if atoms[-1] == end and (len(atoms) % 2 == 0) == (breaks_first == breaks_last)]
