"""What a snapshot's `manifest.json` holds. The keys that are not required came with format 2."""

from typing import NotRequired, TypedDict

Leaks = dict[str, dict[str, int]]  # by held-out split, then by kind of relative: the steps that have one in `train`


class Parent(TypedDict):
    name: str
    hash: str


class StoredFilter(TypedDict):
    accepted_only: bool
    scheme: str
    generated: bool


class StorePosition(TypedDict):
    """The point in a store's history at which the snapshot was made."""

    project: str
    change: int
    change_uid: NotRequired[str]
    step: int  # the highest number


class Counts(TypedDict):
    steps: int
    mechanisms: NotRequired[int]
    inferred: NotRequired[int]
    model_made: NotRequired[int]
    generated: NotRequired[int]
    split: dict[str, int]
    mode: dict[str, int]
    status: dict[str, int]


class SourceFile(TypedDict):
    file: str
    licence: str | None
    origin: str | None
    steps: int


class Manifest(TypedDict):
    format: int
    hash: str  # of the content
    file_hash: str
    sources_hash: NotRequired[str]
    created: str
    curlyarrow: str  # its version
    author: str
    message: str
    parent: Parent | None
    filter: StoredFilter
    curators: NotRequired[list[str]]
    store: StorePosition
    counts: Counts
    left_out: dict[str, int]  # by reason
    sources: list[SourceFile]
    leaks: Leaks
    mechanisms: NotRequired[dict[str, list[str]]]  # the names of those that are incomplete, parted or have gaps
    seal: str  # a hash of all the rest
