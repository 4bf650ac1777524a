"""The whole recipe. Each part's result is kept in a work folder, so a run that is cut off carries on."""

import json
import lzma
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from pathlib import Path

from ...curate.assess import assess
from ...curate.checks.species import default_rules
from ...curate.describe.identity import digest
from ...curate.errors import CurlyarrowError
from ...curate.explain.language import mechanism_templates
from ...curate.explain.matching import explain_by_template
from ...curate.explain.variation import varied_mechanisms
from ...curate.formats.atomic import atomic_write
from ...curate.generation.elementary import built_in_templates
from ...curate.generation.sampling import sample_templates
from ...curate.inference.sequence import split_arrows
from ...curate.molecules.smiles import read_smiles
from ...curate.parallel import map_items
from ...curate.starter import starter_records
from ...curate.steps.arrows import Arrow
from ...curate.steps.step import Step
from ..model import Report
from ..presets import Schedule
from .fit import SCHEDULE, Corpus, fit_builtin
from .mechanisms import Mechanism, flask_of
from .sources import patent_rows, synepd_records

_SHARD = 2000  # patents
_CALIBRATION_SHARE = 0.06  # of SynEPD's reactions
_STARTER_TRAIN_SHARE = 0.8  # as in a snapshot, so that the demo has steps to score on


@dataclass(frozen=True)
class Recipe:
    patents: int | None = None  # by default all
    varied: int = 60  # mechanisms from each template
    generated: int = 40  # steps from each template of single steps
    synepd: int | None = None  # reactions; by default all
    schedule: Schedule = SCHEDULE
    seed: int = 0


def build(data: Path, output: Path, recipe: Recipe, report: Report, device: str = "auto") -> None:
    """`data` holds the downloads. The model goes into `output`, and what is needed to resume into its `work`."""
    work = output / "work"
    fit_builtin(gather_corpus(data, work, recipe, report), output, work, report, recipe.schedule, device, recipe.seed)


def gather_corpus(data: Path, work: Path, recipe: Recipe, report: Report) -> Corpus:
    work.mkdir(parents=True, exist_ok=True)
    stamp = _templates_stamp()
    usable, scored = patent_rows(data)
    usable = usable[: recipe.patents]
    patents: list[Mechanism] = []
    for start in range(0, len(usable), _SHARD):
        report("Explaining patents", start / len(usable))
        rows = usable[start : start + _SHARD]
        patents += _kept(work / f"patents-{digest(stamp, *rows)}", partial(map_items, _explained, rows))
    # Another patent for the same product would give a scored row away.
    barred = {molecule for row in scored for molecule in flask_of(read_smiles(row.split(">")[-1]))}
    patents = [mechanism for mechanism in patents if mechanism.product not in barred]

    report("Varying templates", 0)
    varied = _kept(
        work / f"varied-{stamp}-{recipe.varied}-{recipe.seed}",
        lambda: map(Mechanism.explained, varied_mechanisms(recipe.varied, recipe.seed)),
    )
    report("Reading SynEPD", 0)
    synepd, calibration = _synepd(data, recipe)
    starter, held_out = _starter()
    samples = sample_templates(built_in_templates(), recipe.generated, recipe.seed, default_rules(), lambda done: None)
    generated = [Mechanism.of_steps(name, [Step.parse(row["step"])]) for name, s in samples.items() for row in s.rows]
    counts = {
        "patents read": len(usable),
        "patents explained and used": len(patents),
        "mechanisms varied from templates": len(varied),
        "steps of SynEPD": len(synepd),
        "steps of the starter set": len(starter),
        "generated steps": len(generated),
    }
    return Corpus([*patents, *varied], [*synepd, *starter, *generated], [*calibration, *held_out], counts)


def _explained(row: str) -> Mechanism | None:
    flask, _, product = row.split(">")
    try:
        explanation = explain_by_template(flask, product, mechanism_templates())  # one each: chains are less sure
        return Mechanism.explained(explanation) if explanation else None
    except CurlyarrowError:  # a row that cannot be read
        return None


def _synepd(data: Path, recipe: Recipe) -> tuple[list[Mechanism], list[Step]]:
    """Its steps that have no finding: those to learn from, and those of other reactions to calibrate on."""
    trained, calibration = [], []
    for record in list(synepd_records(data))[: recipe.synepd]:
        reactants, products = record["rsmi"].split(">>")
        arrows = tuple(Arrow(tuple(source), tuple(target)) for _, source, target in record["epd"])
        steps = [s for s in split_arrows(Step(reactants, products, arrows)) or () if not assess(str(s)).findings]
        if random.Random(record["tax_code"]).random() < _CALIBRATION_SHARE:
            calibration += steps
        else:
            trained += [Mechanism.of_steps("SynEPD", [step]) for step in steps]
    return trained, calibration


def _starter() -> tuple[list[Mechanism], list[Step]]:
    trained, held_out = [], []
    for record in starter_records():
        step, relatives = Step.parse(record.text), assess(record.text).relatives
        if relatives and int(relatives.family_key[:8], 16) / 2**32 < _STARTER_TRAIN_SHARE:
            trained.append(Mechanism.of_steps("starter", [step]))
        else:
            held_out.append(step)
    return trained, held_out


def _kept(path: Path, make: Callable[[], Iterable[Mechanism | None]]) -> Sequence[Mechanism]:
    if not path.exists():
        text = json.dumps([mechanism for mechanism in make() if mechanism])
        with atomic_write(path, overwrite=True) as draft:
            draft.write_bytes(lzma.compress(text.encode(), preset=1))
    return list(map(Mechanism.from_json, json.loads(lzma.decompress(path.read_bytes()))))


def _templates_stamp() -> str:
    folder = Path(str(files("curlyarrow.curate.explain")))
    return digest(*(path.read_text("utf-8") for path in sorted(folder.rglob("*.toml"))))
