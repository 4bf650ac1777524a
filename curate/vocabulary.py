"""The words that every layer shares."""

import re
from enum import StrEnum

from .errors import InvalidError


class Mode(StrEnum):
    POLAR = "polar"
    RADICAL = "radical"
    PERICYCLIC = "pericyclic"
    OVERALL = "overall"  # a whole reaction, without arrows


ELEMENTARY_MODES = (Mode.POLAR, Mode.RADICAL, Mode.PERICYCLIC)


class Level(StrEnum):
    ELEMENTARY = "elementary"
    OVERALL = "overall"


# Values of the metadata field `origin`.
GENERATED, MODEL_MADE = "generated", "model-made"
DRAWING_FILES = (".mrv", ".cdxml", ".cdx")


class Split(StrEnum):
    TRAIN = "train"
    VAL = "val"
    TEST = "test"


# When one step is claimed by two splits, it must not be trained on.
HELD_OUT_FIRST = ("test", "val", "train")


class Format(StrEnum):
    TXT = "txt"
    CSV = "csv"
    XLSX = "xlsx"
    JSONL = "jsonl"
    PARQUET = "parquet"
    RDF = "rdf"
    SQLITE = "sqlite"
    MECHSMILES = "mechsmiles"
    TOKENS = "tokens"
    PMECHDB = "pmechdb"
    PMECHDB_QUOTED = "pmechdb-quoted"
    PMECHDB_LABELLED = "pmechdb-labelled"
    RMECHDB = "rmechdb"


class DrawingFormat(StrEnum):
    SVG = "svg"
    PNG = "png"
    PDF = "pdf"
    CDXML = "cdxml"
    MRV = "mrv"


class Status(StrEnum):
    PENDING = "pending"
    ACCEPTED = "accepted"
    DISPUTED = "disputed"
    REJECTED = "rejected"
    MERGED = "merged"
    REMOVED = "removed"


# The steps that a project still counts as its own.
ACTIVE_STATUSES = (Status.PENDING, Status.ACCEPTED, Status.DISPUTED)


class Verdict(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"


class SplitScheme(StrEnum):
    """What a split keeps together, besides the steps of a mechanism."""

    FAMILY = "family"  # a step with its duplicates, spectator variants, resonance forms, stereoisomers and reverse
    SCAFFOLD = "scaffold"  # families that share a ring skeleton


def chosen[Choice: StrEnum](choices: type[Choice], value: object) -> Choice:
    try:
        return choices(str(value))
    except ValueError:
        noun = " ".join(re.findall("[A-Z][a-z]*", choices.__name__)).lower()
        raise InvalidError(f"'{value}' is not a {noun}: choose from {', '.join(choices)}.") from None


def chosen_or_none[Choice: StrEnum](choices: type[Choice], value: object) -> Choice | None:
    return None if value is None else chosen(choices, value)
