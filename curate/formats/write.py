"""Writing a frame of steps in each format. All of them can be imported again."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from ..describe.labels import labelled_atom
from ..errors import CurlyarrowError
from ..molecules.smiles import remapped, write_smiles
from ..molecules.tokens import tokenise
from ..parallel import map_items
from ..steps.step import Step, parse_reaction
from ..vocabulary import Format
from .atomic import atomic_write, refuse_existing
from .cells import NAMED_METADATA, SPREADSHEET_TRAP
from .mdl import to_rdf_record
from .mechsmiles import to_mechsmiles

_TABLE_COLUMNS = ("id", "step", "source", "sink", "split", "mode", "orbital_pair", "reaction_type", "key", "core_key")
_EXCEL_ROWS, _EXCEL_CELL = 1_048_575, 32_767


def format_of(path: Path) -> Format:
    suffix = path.suffix.lower().lstrip(".")
    try:
        return Format({"db": "sqlite", "src": "tokens"}.get(suffix, suffix))
    except ValueError:
        endings = ".txt, .csv, .xlsx, .jsonl, .parquet, .rdf, .sqlite, .mechsmiles or .src"
        raise CurlyarrowError(f"The format of {path} is unclear: end its name in {endings}, or use --format.") from None


def write_steps(steps: pl.DataFrame, path: Path, form: Format, overwrite: bool = False) -> int:
    """Returns how many steps were written, which is fewer than given only for MechSMILES."""
    if form == Format.TOKENS:
        if path.suffix != ".src":
            raise CurlyarrowError(
                "Tokens go in two files: name the output NAME.src, and NAME.tgt is written beside it."
            )
        targets = path.with_suffix(".tgt")
        refuse_existing(targets, overwrite)
        with atomic_write(path, overwrite) as first, atomic_write(targets, overwrite) as second:
            _write_lines(first, steps, partial(_tokens, "mixture"))
            return _write_lines(second, steps, partial(_tokens, "plain_products"))
    with atomic_write(path, overwrite) as draft:
        if form in _LINE_WRITERS:
            header, spell = _LINE_WRITERS[form]
            return _write_lines(draft, steps, spell, header)
        _TABLE_WRITERS[form](steps, draft)
    return len(steps)


Speller = Callable[[dict[str, Any]], str | None]


def _write_lines(path: Path, steps: pl.DataFrame, spell: Speller, header: str = "") -> int:
    rows = steps.select("step", "source", "sink", "split", "metadata").iter_rows(named=True)
    count = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(header)
        for line in filter(None, map_items(spell, rows)):
            file.write(line.removesuffix("\n") + "\n")
            count += 1
    return count


def _tokens(side: str, row: dict[str, Any]) -> str:
    return " ".join(tokenise(getattr(parse_reaction(row["step"]), side)))


def _mechsmiles(row: dict[str, Any]) -> str | None:
    step = parse_reaction(row["step"])
    return to_mechsmiles(step) if isinstance(step, Step) else None


def _rdf(row: dict[str, Any]) -> str:
    fields = {name: row[name] for name in ("source", "sink", "split") if row[name]}
    return to_rdf_record(
        parse_reaction(row["step"]), fields | ({"metadata": row["metadata"]} if row["metadata"] != "{}" else {})
    )


def _labelled(row: dict[str, Any]) -> str:
    """Reaction, arrows, then the source's and the sink's molecule with that atom as map 1."""
    step = parse_reaction(row["step"])

    def marked(label: str | None) -> str:
        if not (number := labelled_atom(label)):
            return ""
        atom = step.reactant_atoms[number]
        return next(s for s in write_smiles(remapped(step.reactant_mol, {atom.GetIdx(): 1})).split(".") if ":1]" in s)

    reaction, _, arrows = row["step"].partition(" ")
    return f'{reaction},"{arrows}",{marked(row["source"])},{marked(row["sink"])}'


def _guarded(table: pl.DataFrame) -> pl.DataFrame:
    """An apostrophe keeps a spreadsheet from running `=…` or making a date of `10-20`. Import takes it off again."""
    text = pl.col(pl.String)
    return table.with_columns(text.str.replace(f"^('*(?:{SPREADSHEET_TRAP}))", "'$1"))


def _field(name: str) -> pl.Expr:
    return pl.col("metadata").str.json_path_match(f"$.{name}").alias(name)


def _write_pmechdb(steps: pl.DataFrame, path: Path) -> None:
    orbitals = pl.col("orbital_pair").str.replace("^n→", "lone_").str.replace("→", "_")
    steps.select(
        pl.col("step").alias("SMIRKS and Arrow Codes"), orbitals.alias("Orbital Pair Classification")
    ).write_csv(path)


def _write_rmechdb(steps: pl.DataFrame, path: Path) -> None:
    table = steps.select(
        SMIRKS="step", condition=_field("conditions"), class_I=_field("class_i"), class_II=_field("class_ii")
    )
    _guarded(table).write_csv(path, separator=";")


def _table(steps: pl.DataFrame) -> pl.DataFrame:
    return steps.select(*_TABLE_COLUMNS, "family_key", "status", "inferred", "metadata")


def _for_people(steps: pl.DataFrame) -> pl.DataFrame:
    """Arrows and the usual metadata in columns of their own; other metadata stays JSON."""
    rest = {
        text: json.dumps(others, ensure_ascii=False) if others else None
        for text in steps["metadata"].unique()
        for others in [{name: value for name, value in json.loads(text).items() if name not in NAMED_METADATA}]
    }
    parts = pl.col("step").str.splitn(" ", 2).struct.rename_fields(["reaction", "arrows"]).struct.unnest()
    others = pl.col("metadata").replace_strict(rest, return_dtype=pl.String)
    return steps.select("id", parts, *_TABLE_COLUMNS[2:], "status", *map(_field, NAMED_METADATA), others)


def _write_xlsx(steps: pl.DataFrame, path: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    table = _for_people(steps)
    longest = table.select(pl.max_horizontal(pl.col(pl.String).str.len_chars().max())).item()
    if len(table) > _EXCEL_ROWS or longest > _EXCEL_CELL:
        raise CurlyarrowError(
            "The steps have more rows, or longer notes, than a spreadsheet holds: export CSV instead."
        )
    try:
        with Workbook(path, {"constant_memory": True}) as book:
            sheet = book.add_worksheet("steps")
            sheet.freeze_panes(1, 0)
            sheet.set_column(1, len(table.columns), 18, book.add_format({"num_format": "@"}))
            sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
            for line, row in enumerate(table.iter_rows(), 1):
                for column, value in enumerate(row):
                    if value is not None:
                        (sheet.write_string if isinstance(value, str) else sheet.write_number)(line, column, value)
    except FileCreateError as error:
        raise OSError(str(error)) from None


def write_parquet(table: pl.DataFrame, path: Path) -> None:
    try:
        table.write_parquet(path, compression_level=1)
    except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
        raise OSError(str(error).rpartition(": ")[2]) from None


def write_sqlite(steps: pl.DataFrame, path: Path) -> None:
    table = _table(steps)
    columns = ", ".join(f'"{name}" {"TEXT" if kind == pl.String else "INTEGER"}' for name, kind in table.schema.items())
    try:
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(f"CREATE TABLE steps ({columns}, PRIMARY KEY (id))")
            database.executemany(f"INSERT INTO steps VALUES ({', '.join('?' * table.width)})", table.iter_rows())
    except sqlite3.OperationalError as error:
        raise OSError(str(error)) from None


_LINE_WRITERS: dict[Format, tuple[str, Speller]] = {
    Format.MECHSMILES: ("", _mechsmiles),
    Format.PMECHDB_LABELLED: ("", _labelled),
    Format.RDF: ("$RDFILE 1\n$DATM\n", _rdf),
}
_TABLE_WRITERS: dict[Format, Callable[[pl.DataFrame, Path], object]] = {
    Format.TXT: lambda steps, path: steps.select("step").write_csv(path, include_header=False, quote_style="never"),
    Format.CSV: lambda steps, path: _guarded(_for_people(steps)).write_csv(path, include_bom=True),
    Format.JSONL: lambda steps, path: _table(steps).write_ndjson(path),
    Format.PARQUET: lambda steps, path: write_parquet(_table(steps), path),
    Format.XLSX: _write_xlsx,
    Format.SQLITE: write_sqlite,
    Format.PMECHDB: _write_pmechdb,
    Format.RMECHDB: _write_rmechdb,
}
