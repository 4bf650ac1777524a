import gzip
import io
import sys

import polars as pl
import pytest

from curlyarrow.curate.errors import CurlyarrowError
from curlyarrow.curate.formats.read import read_bytes, read_file


def compound(role, kind, value):
    return f'{{ identifiers {{ type: {kind} value: "{value}" }} reaction_role: {role} }}'


REACTION = f"""
inputs {{ key: "a" value {{  # a comment with a }} in it
  components {compound("REACTANT", "SMILES", "CC(=O)c1ccccc1")}
  components {compound("SOLVENT", "INCHI", "InChI=1S/CH4O/c1-2/h2H,1H3")}
  components {compound("REAGENT", "SMILES", "[Na+].[BH4-]")}
  components {compound("CATALYST", "NAME", "sieves")}
  components {compound("INTERNAL_STANDARD", "SMILES", "CCCCCCCCCC")}
}} }}
conditions {{ temperature {{ setpoint {{ value: 0 units: CELSIUS }} }} }}
notes {{ procedure_details: "At 0 \\302\\260C, \\"slowly\\".\\n" "Müller's way." }}
outcomes {{
  reaction_time {{ value: 1.5 units: HOUR }}
  products {{
    identifiers {{ type: CXSMILES value: "C[C@H](O)c1ccccc1 |&1:1|" }}
    measurements {{ type: YIELD percentage {{ value: 92.3 }} }}
  }}
  products {compound("SIDE_PRODUCT", "SMILES", "CCc1ccccc1")}
}}
provenance {{ doi: "10.0000/example" }}
"""
TEXT = "CC(=O)c1ccccc1>[Na+].[BH4-].CO>C[C@H](O)c1ccccc1 |&1:14| overall"
METADATA = {
    "reagents": "[Na+].[BH4-]",
    "catalysts": "sieves",
    "solvents": "InChI=1S/CH4O/c1-2/h2H,1H3",
    "conditions": "0 °C, 1.5 h",
    "citation": "10.0000/example",
    "doi": "10.0000/example",
    "notes": 'At 0 °C, "slowly".\nMüller\'s way.',
    "yield": "92.3%",
}


def read(name, data):
    return [(record.text, record.metadata) for record in read_bytes(name, data)]


def test_a_reaction_or_a_dataset_as_text():
    assert read("a.pbtxt", REACTION.encode()) == [(TEXT, METADATA)]
    assert (
        read("a.pbtxt", f"name: 'two' reactions {{{REACTION}}} reactions: <{REACTION}>".encode())
        == [(TEXT, METADATA)] * 2
    )


def test_binary_files_read_as_text_ones_do():
    dataset_pb2 = pytest.importorskip("ord_schema.proto.dataset_pb2")
    from google.protobuf import text_format

    dataset = text_format.Parse(f"reactions {{{REACTION}}}", dataset_pb2.Dataset())
    reaction = dataset.reactions[0].SerializeToString()
    pl.DataFrame({"reaction_id": ["1"], "reaction": [reaction]}).write_parquet(table := io.BytesIO())
    files = {"a.pb.gz": gzip.compress(dataset.SerializeToString()), "b.pb": reaction, "c.parquet": table.getvalue()}
    assert [read(name, data) for name, data in files.items()] == [[(TEXT, METADATA)]] * 3
    with pytest.raises(CurlyarrowError, match="not a whole"):
        read("a.pb", reaction[:-5])


def test_a_binary_file_without_the_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "ord_schema.proto.dataset_pb2", None)
    with pytest.raises(CurlyarrowError, match=r"\[ord\]"):
        read("a.pb", b"")


def test_faults_are_named():
    (record,) = read_bytes("a.pbtxt", REACTION.replace('SMILES value: "CC(=O)c1ccccc1"', 'NAME value: "X1"').encode())
    assert record.problem == "The record has no structure for 'X1'."
    with pytest.raises(CurlyarrowError, match=r"a\.pbtxt:\d+: .* cut short"):
        read("a.pbtxt", REACTION[:300].encode())


def test_a_dataset_of_an_older_schema(data):
    records = list(read_file(data / "formats/ord/nielsen_fig1_dataset.pbtxt"))
    assert len(records) == 80 and not any(record.problem for record in records)
    assert (records[0].metadata["doi"], records[0].metadata["yield"]) == ("10.1021/jacs.8b01523", "40%")
