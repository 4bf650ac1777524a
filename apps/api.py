"""curlyarrow from Python. See docs/python.md."""

from ..curate.assess import assess
from ..curate.errors import ConflictError, CurlyarrowError, InvalidError, NotFoundError, StorageError
from ..curate.reagents.typed import read_flask
from ..curate.record import Record
from ..train.pathways.question import Question
from ..train.presets import Run
from .workbench import Query, Workbench

__all__ = [
    "ConflictError",
    "CurlyarrowError",
    "InvalidError",
    "NotFoundError",
    "Query",
    "Question",
    "Record",
    "Run",
    "StorageError",
    "Workbench",
    "assess",
    "read_flask",
]
