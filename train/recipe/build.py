"""The whole recipe. Each part's result is kept in a work folder, so a run that is cut off carries on."""

import json
import lzma
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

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
from ...curate.parallel import map_chunks
from ...curate.starter import starter_records
from ...curate.steps.arrows import Arrow
from ...curate.steps.step import Step
from ..model import Report
from ..presets import Schedule
from .corpus import Corpus, Mix
from .fit import SCHEDULE, fit_builtin
from .mechanisms import CorpusMechanism, flask_of
from .sources import patent_rows, synepd_records

type Maker[Item] = Callable[[Item], Iterable[CorpusMechanism | None]]

_PATENTS_PER_SHARD, _TEMPLATES_PER_SHARD, _RECORDS_PER_SHARD = 400, 8, 100  # each is some seconds' work
_CALIBRATION_SHARE = 0.06  # of SynEPD's reactions
_STARTER_TRAIN_SHARE = 0.8  # as in a snapshot, so that the demo has steps to score on


@dataclass(frozen=True)
class Recipe:
    patents: int | None = None  # by default all
    varied: int = 30  # mechanisms from each template
    generated: int = 30  # steps from each template of single steps
    synepd: int | None = None  # reactions; by default all
    mix: Mix = field(default_factory=Mix)
    schedule: Schedule = SCHEDULE
    seed: int = 0


def build(data: Path, output: Path, recipe: Recipe, report: Report, device: str = "auto") -> None:
    """`data` holds the downloads. The model goes into `output`, and what is needed to resume into its `work`."""
    work = output / "work"
    corpus = gather_corpus(data, work, recipe, report)
    fit_builtin(corpus, output, work, report, recipe.mix, recipe.schedule, device, recipe.seed)


def gather_corpus(data: Path, work: Path, recipe: Recipe, report: Report) -> Corpus:
    work.mkdir(parents=True, exist_ok=True)
    stamp = _templates_stamp()

    def in_shards[Item](stage: str, make: Maker[Item], items: Sequence[Item], size: int) -> list[CorpusMechanism]:
        made: list[CorpusMechanism] = []
        stem = work / f"{stage.split()[-1].lower()}-{digest(stamp, repr((recipe.varied, recipe.seed)))}"
        for done, shard in enumerate(map_chunks(partial(_kept, stem, make), items, size)):
            report(stage, done * size / len(items))
            made += map(CorpusMechanism.from_json, json.loads(lzma.decompress(shard.read_bytes())))
        return made

    usable, scored = patent_rows(data)
    usable = usable[: recipe.patents]
    patents = in_shards("Explaining patents", _explained, usable, _PATENTS_PER_SHARD)
    # Another patent for the same product would give a scored row away.
    barred = {molecule for row in scored for molecule in flask_of(read_smiles(row.split(">")[-1]))}
    patents = [mechanism for mechanism in patents if mechanism.product not in barred]
    names = [template.name for template in mechanism_templates()]
    varied = in_shards("Varying templates", partial(_varied, recipe), names, _TEMPLATES_PER_SHARD)

    records = list(synepd_records(data))[: recipe.synepd]
    synepd = in_shards("Reading SynEPD", _synepd, [r for r in records if not _calibrates(r)], _RECORDS_PER_SHARD)
    calibration = [step for record in records if _calibrates(record) for step in _sound_steps(record)]
    starter, held_out = _starter()
    samples = sample_templates(built_in_templates(), recipe.generated, recipe.seed, default_rules(), lambda done: None)
    generated = [
        CorpusMechanism.of_steps(name, [Step.parse(row["step"])]) for name, s in samples.items() for row in s.rows
    ]
    counts = {
        "patents read": len(usable),
        "patents explained and used": len(patents),
        "mechanisms varied from templates": len(varied),
        "steps of SynEPD": len(synepd),
        "steps of the starter set": len(starter),
        "generated steps": len(generated),
    }
    return Corpus(patents, varied, [*synepd, *starter, *generated], [*calibration, *held_out], counts)


def _kept[Item](stem: Path, make: Maker[Item], items: list[Item]) -> Path:
    """The file that has the mechanisms of these items."""
    path = stem.with_name(f"{stem.name}-{digest(repr(items))}.json.xz")
    if not path.exists():
        text = json.dumps([mechanism for item in items for mechanism in make(item) if mechanism])
        with atomic_write(path, overwrite=True) as draft:
            draft.write_bytes(lzma.compress(text.encode(), preset=1))
    return path


def _explained(row: str) -> list[CorpusMechanism | None]:
    flask, _, product = row.split(">")
    try:
        explanation = explain_by_template(flask, product, mechanism_templates())  # one each: chains are less sure
        return [CorpusMechanism.explained(explanation)] if explanation else []
    except CurlyarrowError:  # a row that cannot be read
        return []


def _varied(recipe: Recipe, name: str) -> Iterable[CorpusMechanism | None]:
    named = [template for template in mechanism_templates() if template.name == name]
    return map(CorpusMechanism.explained, varied_mechanisms(recipe.varied, recipe.seed, named))


def _calibrates(record: dict[str, Any]) -> bool:
    """Whole kinds of SynEPD's reactions are kept out of training."""
    return random.Random(record["tax_code"]).random() < _CALIBRATION_SHARE


def _synepd(record: dict[str, Any]) -> list[CorpusMechanism]:
    return [CorpusMechanism.of_steps("SynEPD", [step]) for step in _sound_steps(record)]


def _sound_steps(record: dict[str, Any]) -> list[Step]:
    reactants, products = record["rsmi"].split(">>")
    arrows = tuple(Arrow(tuple(source), tuple(target)) for _, source, target in record["epd"])
    return [step for step in split_arrows(Step(reactants, products, arrows)) or () if not assess(str(step)).findings]


def _starter() -> tuple[list[CorpusMechanism], list[Step]]:
    trained, held_out = [], []
    for record in starter_records():
        step, relatives = Step.parse(record.text), assess(record.text).relatives
        if relatives and int(relatives.family_key[:8], 16) / 2**32 < _STARTER_TRAIN_SHARE:
            trained.append(CorpusMechanism.of_steps("starter", [step]))
        else:
            held_out.append(step)
    return trained, held_out


def _templates_stamp() -> str:
    folder = Path(str(files("curlyarrow.curate.explain")))
    return digest(*(path.read_text("utf-8") for path in sorted(folder.rglob("*.toml"))))
