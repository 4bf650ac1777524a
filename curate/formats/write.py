"""Writing a frame of steps in each format. All of them can be imported again."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

lazy import polars as pl

from ..describe.labels import labelled_atom
from ..errors import ConflictError, InvalidError, Remedy
from ..molecules.smiles import remapped, write_smiles
from ..molecules.tokens import tokenise
from ..parallel import map_items
from ..steps.step import Step, parse_reaction
from ..vocabulary import Format
from .atomic import atomic_write, refuse_existing
from .mechsmiles import to_mechsmiles
from .rdf_writer import RDF_HEADER, to_rdf_record
from .sheet_writer import FACT_COLUMNS, guarded_table, write_csv, write_xlsx

_WITH_METADATA = {Format.CSV, Format.XLSX, Format.JSONL, Format.PARQUET, Format.RDF, Format.SQLITE, Format.RMECHDB}


class _StepFields(NamedTuple):
    """What a format of lines may write of one step."""

    step: str
    source: str | None
    sink: str | None
    split: str | None
    metadata: str


_Speller = Callable[[_StepFields], str | None]  # None if the format cannot hold the step


def format_of(path: Path) -> Format:
    suffix = path.suffix.lower().lstrip(".")
    try:
        return Format({"db": "sqlite", "src": "tokens"}.get(suffix, suffix))
    except ValueError:
        endings = ".txt, .csv, .xlsx, .jsonl, .parquet, .rdf, .sqlite, .mechsmiles or .src"
        raise InvalidError(f"The format of {path} is unclear: end its name in {endings}.", Remedy.NAME_FORMAT) from None


def write_steps(steps: pl.DataFrame, path: Path, form: Format, overwrite: bool = False) -> int:
    """Returns how many distinct steps were written, which is fewer than given only for MechSMILES.

    A step has a row for each of its sources and places in mechanisms. Formats without metadata write it once.
    """
    distinct = steps.unique("id", keep="first", maintain_order=True)
    if form not in _WITH_METADATA:
        steps = distinct
    if form == Format.TOKENS:
        if path.suffix != ".src":
            raise InvalidError("Tokens go in two files: name the output NAME.src, and NAME.tgt is written beside it.")
        targets = path.with_suffix(".tgt")
        refuse_existing(targets, overwrite)
        with atomic_write(path, overwrite) as first, atomic_write(targets, overwrite) as second:
            _write_lines(first, steps, _input_tokens)
            return _write_lines(second, steps, _product_tokens)
    with atomic_write(path, overwrite) as draft:
        if form in _LINE_WRITERS:
            header, spell = _LINE_WRITERS[form]
            if not (written := _write_lines(draft, steps, spell, header)):
                raise ConflictError(f"None of these steps can be written as {form}: choose another format.")
            return min(len(distinct), written)
        _TABLE_WRITERS[form](steps, draft)
    return len(distinct)


def _write_lines(path: Path, steps: pl.DataFrame, spell: _Speller, header: str = "") -> int:
    rows = map(_StepFields._make, steps.select(_StepFields._fields).iter_rows())
    count = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(header)
        for line in filter(None, map_items(spell, rows)):
            file.write(line.removesuffix("\n") + "\n")
            count += 1
    return count


def _input_tokens(row: _StepFields) -> str:
    return " ".join(tokenise(parse_reaction(row.step).mixture))


def _product_tokens(row: _StepFields) -> str:
    return " ".join(tokenise(parse_reaction(row.step).plain_products))


def _mechsmiles(row: _StepFields) -> str | None:
    step = parse_reaction(row.step)
    return to_mechsmiles(step) if isinstance(step, Step) else None


def _rdf(row: _StepFields) -> str:
    fields = {"source": row.source, "sink": row.sink, "split": row.split}
    if row.metadata != "{}":
        fields["metadata"] = row.metadata
    return to_rdf_record(parse_reaction(row.step), {name: value for name, value in fields.items() if value})


def _labelled(row: _StepFields) -> str:
    """Reaction, arrows, then the source's and the sink's molecule with that atom as map 1."""
    step = parse_reaction(row.step)

    def marked(label: str | None) -> str:
        if not (number := labelled_atom(label)):
            return ""
        atom = step.reactant_atoms[number]
        return next(s for s in write_smiles(remapped(step.reactant_mol, {atom.GetIdx(): 1})).split(".") if ":1]" in s)

    reaction = f'"{step.smiles}"' if "," in step.smiles else step.smiles
    return f'{reaction},"{step.code}",{marked(row.source)},{marked(row.sink)}'


def _field(name: str) -> pl.Expr:
    return pl.col("metadata").str.json_path_match(f"$.{name}").alias(name)


def _write_text(steps: pl.DataFrame, path: Path, quotes: Literal["always", "never"]) -> None:
    steps.select("step").write_csv(path, include_header=False, quote_style=quotes)


def _write_pmechdb(steps: pl.DataFrame, path: Path) -> None:
    orbitals = pl.col("orbital_pair").str.replace("^n→", "lone_").str.replace("→", "_")
    steps.select(
        pl.col("step").alias("SMIRKS and Arrow Codes"), orbitals.alias("Orbital Pair Classification")
    ).write_csv(path)


def _write_rmechdb(steps: pl.DataFrame, path: Path) -> None:
    table = steps.select(
        "id", SMIRKS="step", condition=_field("conditions"), class_I=_field("class_i"), class_II=_field("class_ii")
    )
    guarded_table(table.unique(maintain_order=True).drop("id")).write_csv(path, separator=";")


def _table(steps: pl.DataFrame) -> pl.DataFrame:
    return steps.select("id", "step", *FACT_COLUMNS, "family_key", "status", "inferred", "metadata")


def write_parquet(table: pl.DataFrame, path: Path) -> None:
    try:
        table.write_parquet(path, compression_level=1)
    except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
        raise OSError(str(error).rpartition(": ")[2]) from None


def write_sqlite(steps: pl.DataFrame, path: Path) -> None:
    table = _table(steps)
    columns = ", ".join(f'"{name}" {"TEXT" if kind == pl.String else "INTEGER"}' for name, kind in table.schema.items())
    if table["id"].is_unique().all():
        columns += ", PRIMARY KEY (id)"
    try:
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(f"CREATE TABLE steps ({columns})")
            database.executemany(f"INSERT INTO steps VALUES ({', '.join('?' * table.width)})", table.iter_rows())
    except sqlite3.OperationalError as error:
        raise OSError(str(error)) from None


_LINE_WRITERS: dict[Format, tuple[str, _Speller]] = {
    Format.MECHSMILES: ("", _mechsmiles),
    Format.PMECHDB_LABELLED: ("", _labelled),
    Format.RDF: (RDF_HEADER, _rdf),
}
_TABLE_WRITERS: dict[Format, Callable[[pl.DataFrame, Path], object]] = {
    Format.TXT: partial(_write_text, quotes="never"),
    Format.CSV: write_csv,
    Format.JSONL: lambda steps, path: _table(steps).write_ndjson(path),
    Format.PARQUET: lambda steps, path: write_parquet(_table(steps), path),
    Format.XLSX: write_xlsx,
    Format.SQLITE: write_sqlite,
    Format.PMECHDB: _write_pmechdb,
    Format.PMECHDB_QUOTED: partial(_write_text, quotes="always"),
    Format.RMECHDB: _write_rmechdb,
}
