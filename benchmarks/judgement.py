"""Implausible steps, stereochemistry, bridging and SynEPD on the reference data."""

import statistics
import time
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

from common import DATA, percent, run_parts, texts

from curlyarrow.curate.assess import assess, find_arrows
from curlyarrow.curate.checks.findings import PLAUSIBILITY_CODES
from curlyarrow.curate.checks.plausibility.judge import penalty
from curlyarrow.curate.formats.columns import ColumnChoice
from curlyarrow.curate.formats.read import read_file
from curlyarrow.curate.parallel import map_items
from curlyarrow.curate.steps.step import Step
from curlyarrow.curate.vocabulary import Level


def named(path):
    """Each step, by the comment above it."""
    lines = path.read_text("utf-8").splitlines()
    return {name: text for name, text in pairwise(lines) if not text.startswith("#")}


def flagged(label, steps):
    """An error would mean that the step was not understood, so only a warning counts."""
    missed = [name for name, text in steps.items() if assess(text).severity != "warning"]
    print(f"{label}: {percent(len(steps) - len(missed), len(steps))}", *missed, sep="\n  missed ")


def cases():
    flagged("absurd steps flagged", named(DATA / "judgement/implausible.txt"))
    flagged("fresh absurd steps flagged", named(Path(__file__).with_name("absurd-steps.txt")))
    sound = Counter(assess(text).severity for text in named(DATA / "judgement/sound.txt").values())
    print("unusual but sound steps with no error:", percent(sound.total() - sound["error"], sound.total()))
    print("  with no finding:", percent(sound[None], sound.total()))
    for name, text in named(DATA / "judgement/stereo-and-metals.txt").items():
        result = assess(text)
        print(name, "→", result.reaction_type, *(finding.code for finding in result.findings))


def false_alarms():
    """Prints every row with a plausibility finding, for reading."""
    for name, files in (("PMechDB", ("train.txt", "val.txt")), ("RMechDB", ("train.csv", "val.csv"))):
        results = list(map_items(assess, texts(*(f"{name.lower()}/{file}" for file in files))))
        doubts = [(r.step, f.message) for r in results for f in r.findings if f.code in PLAUSIBILITY_CODES]
        print(*(f"  {step}\n    {message}" for step, message in doubts), sep="\n")
        print(name, "rows with any finding:", percent(sum(bool(r.findings) for r in results), len(results)))
        print("  with a plausibility finding:", percent(len(dict(doubts)), len(results)))


def workbook():
    outcomes, seconds = Counter(), []
    for record in read_file(DATA / "bench/workbook.csv", ColumnChoice(level=Level.ELEMENTARY)):
        started = time.process_time()
        found = find_arrows(record)
        if found.run:
            seconds.append(time.process_time() - started)
        outcomes["one step" if found.step else "a run" if found.run else "nothing"] += 1
        outcomes["an error"] += any(assess(str(step)).severity == "error" for step in found.steps)
    given, total = outcomes["one step"] + outcomes["a run"], outcomes.total() - outcomes["an error"]
    print("workbook steps given arrows:", percent(given, total), dict(outcomes))
    print("  with no error:", percent(given - outcomes["an error"], total))
    print(f"  a run takes a median of {1000 * statistics.median(seconds):.0f} ms, at most {max(seconds):.1f} s")


def synepd():
    started = time.process_time()
    records = list(read_file(DATA / "open/synepd-polar.json.gz"))
    print(f"{len(records):,} steps, split in {time.process_time() - started:.0f} s")
    severities = defaultdict(set)
    for record, result in zip(records, map_items(assess, records), strict=True):
        severities[record.metadata["mechanism"]].add(result.severity)
    print("SynEPD records with no error:", percent(sum("error" not in s for s in severities.values()), len(severities)))
    print("  with no finding:", percent(sum(s == {None} for s in severities.values()), len(severities)))


def cpu_seconds(work, items):
    started = time.process_time()
    for item in items:
        work(item)
    return time.process_time() - started


def speed():
    """The two versions take turns, so that the machine's load falls on both alike."""
    steps, seconds = texts("pmechdb/val.txt"), Counter()
    for start in [*range(0, len(steps), 50)] * 3:
        batch = steps[start : start + 50]
        cpu_seconds(assess, batch)  # fills the caches, which would favour whichever came second
        seconds["with"] += cpu_seconds(assess, batch)
        with patch("curlyarrow.curate.assess.check_plausibility", lambda *_: ()):
            seconds["without"] += cpu_seconds(assess, batch)
    print(f"the plausibility checks add {seconds['with'] / seconds['without'] - 1:.1%} to assessing a step")
    parsed = [step for step in map(Step.parse, steps) if assess(str(step)).severity != "error" and step.outcome]
    print(f"the penalty takes {1000 * cpu_seconds(penalty, parsed) / len(parsed):.2f} ms")


run_parts(cases, false_alarms, workbook, synepd, speed)
