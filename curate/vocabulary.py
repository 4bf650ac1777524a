"""The words that every layer shares."""

from enum import StrEnum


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
