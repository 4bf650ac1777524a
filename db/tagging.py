"""Tags on steps and mechanisms. They leave votes and revisions alone."""

from collections.abc import Collection

from ..curate.errors import InvalidError
from .store import among, fetch_frame
from .tables import MECHANISMS, TAGS, Table
from .writer import Writer


def set_tag(writer: Writer, table: Table, ids: Collection[int], tag: str, wanted: bool) -> None:
    """Records that have the tag already, or lack it already, are passed over."""
    if not tag.strip() or (wanted and ";" in tag):  # one that an import has brought can still be taken away
        raise InvalidError("A tag needs some text, and cannot hold a semicolon.")
    column = "mechanism_id" if table is MECHANISMS else "step_id"
    sql = f"""
        SELECT id, revision, {column}, true AS removed FROM tags
        WHERE NOT tags.removed AND trim(tag) = ? AND {among(writer.connection, column, ids)}"""
    present = fetch_frame(writer.connection, sql, [tag.strip()])
    if wanted:
        tagged = set(present[column])
        writer.insert(TAGS, [{column: number, "tag": tag.strip()} for number in ids if number not in tagged])
    else:
        writer.revise(TAGS, present)
