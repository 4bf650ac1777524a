"""Overall reactions explained by template alone. `sample` prints mechanisms for someone to judge."""

import csv
import time
from collections import Counter
from functools import cache

from common import DATA, percent, run_parts

from curlyarrow.curate.assess import assess
from curlyarrow.curate.explain.language import mechanism_templates
from curlyarrow.curate.explain.matching import explain_by_template
from curlyarrow.curate.record import Record

WORK_UP = {"O", "[OH3+]", "[OH-]", "O=C([O-])[O-]"}


@cache
def explained(name):
    rows = list(csv.DictReader((DATA / "bench" / name).open()))
    started = time.process_time()
    found = [(row, explain_by_template(row["reactants"], row["product"])) for row in rows]
    return found, time.process_time() - started


def has_finding(explanation):
    about = {"conditions": explanation.conditions}
    return any(assess(Record(str(step), metadata=about)).findings for step in explanation.steps)


def coverage():
    templates = mechanism_templates()
    print(f"{len(templates)} templates, with {sum(len(template.variants) for template in templates)} variants")
    for name in ("patents.csv", "named-reactions.csv", "flasks.csv"):
        rows, seconds = explained(name)
        found = [explanation for _, explanation in rows if explanation]
        print(f"{name}: explained {percent(len(found), len(rows))}, {len(rows) / seconds:.0f} a second of CPU")
        print(
            f"  with nothing added but the work-up: {percent(sum(set(e.added) <= WORK_UP for e in found), len(rows))}"
        )
        print(f"  of those explained, with no finding: {percent(sum(not has_finding(e) for e in found), len(found))}")


def sample():
    found = [(row, explanation) for row, explanation in explained("patents.csv")[0] if explanation]
    for row, explanation in found[-100:]:
        print(f"{row['id']} {row['reactants']}>>{row['product']}\n  {explanation.template}; added {explanation.added}")
        for step in explanation.steps:
            before, after = (Counter(side.split(".")) for side in (step.plain_reactants, step.plain_products))
            print(f"    {'.'.join((before - after).elements())}>>{'.'.join((after - before).elements())}")


run_parts(coverage, sample)
