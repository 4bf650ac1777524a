"""How much of other people's Marvin and ChemDraw files comes in as sound steps."""

import tarfile
import time
from collections import Counter

from common import DATA

from curlyarrow.curate.assess import assess
from curlyarrow.curate.formats.read import read_bytes
from curlyarrow.curate.steps.step import Step


def read(name, data):
    records = list(read_bytes(name, data, announce=lambda remark: None))
    return records, [assess(record) for record in records]


def marvin_files():
    with tarfile.open(DATA / "drawings/marvin/mcsa.tar.xz") as archive:
        yield from (("M-CSA", archive.extractfile(member).read()) for member in archive if member.isfile())
    yield from (("teaching", path.read_bytes()) for path in sorted((DATA / "drawings/marvin").glob("*.mrv")))


files, sound, faults, started = Counter(), Counter(), Counter(), time.process_time()
for source, data in marvin_files():
    if drawn := data.count(b"<MEFlow "):
        _, results = read("a.mrv", data)
        errors = [finding.code for result in results for finding in result.findings if finding.severity == "error"]
        kept = sum(len(Step.parse(r.step).arrows) for r in results if r.step and not r.inferred and r.mode != "overall")
        has_hooks = b'headFlags="2"' in data or b'headFlags="4"' in data
        for group in ["all", source, *(["with fish-hooks"] if has_hooks else [])]:
            files[group] += 1
            sound[group] += not errors and kept == drawn
        faults.update(errors[:1])
for group, total in files.items():
    print(f"Marvin, {group}: {sound[group]} of {total} files ({sound[group] / total:.1%})")
print(f"First errors: {dict(faults.most_common())}. {time.process_time() - started:.0f} s of CPU.")

print("\n| File | Schemes | Sound | Left for the editor | Steps: as drawn | inferred | overall | with errors |")
for path in sorted((DATA / "drawings/chemdraw").iterdir()):
    records, results = read(path.name, path.read_bytes())
    kinds = [
        "error"
        if r.severity == "error"
        else "overall"
        if r.mode == "overall"
        else "inferred"
        if r.inferred
        else "drawn"
        for r in results
    ]
    schemes = {record.metadata["mechanism"] for record in records}
    left = {record.metadata["mechanism"] for record, kind in zip(records, kinds, strict=True) if kind == "error"}
    counts = [
        len(schemes),
        len(schemes - left),
        len(left),
        *map(kinds.count, ("drawn", "inferred", "overall", "error")),
    ]
    print(f"| `{path.name}` | {' | '.join(map(str, counts))} |")
