"""SMILES as text, for jobs that would be far slower through RDKit."""

import re

# One atom. Its element is the first group if it is in brackets, and else the second. DuckDB and Polars can use it too.
ATOM = re.compile(r"\[\d*([A-Z][a-z]?|se|te|as|si|[a-z*])[^\]\s]*\]|(Br|Cl|[BCNOPSFIbcnops*])")
_TOKEN = re.compile(rf"{ATOM.pattern}|%\(\d+\)|%\d\d|->|<-|.")


def tokenise(smiles: str) -> list[str]:
    return [match[0] for match in _TOKEN.finditer(smiles)]


def elements_in(smiles: str) -> list[str]:
    """Of each atom that is written, in order."""
    return [(bracketed or bare).capitalize() for bracketed, bare in ATOM.findall(smiles)]
