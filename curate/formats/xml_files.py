"""XML from strangers: no entity is expanded and nothing is fetched."""

from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, iterparse

import defusedxml.ElementTree


def closed_elements(source: IO[bytes]) -> Iterator[Element]:
    """Each element once it is complete, with no namespace in its tag. The root comes last."""
    # Entities can be declared only before the root. So defusedxml reads that far, and the faster C parser the whole.
    next(defusedxml.ElementTree.iterparse(source, events=["start"]))
    source.seek(0)
    for _, element in iterparse(source):
        element.tag = element.tag.rpartition("}")[2]
        yield element


def read_xml(source: IO[bytes]) -> Element:
    *_, root = closed_elements(source)
    return root


def attribute(element: Element, name: str, default: str = "") -> str:
    """In any namespace."""
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), default)
