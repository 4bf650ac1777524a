"""Training the built-in model on a corpus, and writing its folder."""

import random
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import torch
from torch import nn

from ...curate.describe.identity import digest
from ...curate.parallel import map_items
from ...curate.vocabulary import Level
from ..cache import FEATURES_VERSION
from ..card import TrainingRecord
from ..chain.batches import GraphSet
from ..chain.examples import Example
from ..chain.model import ChainModel
from ..chain.network import ChainNetwork, Shape
from ..chain.rehearsal import write_rehearsal
from ..familiarity import scope_of
from ..fitting.devices import choose_device
from ..fitting.loop import Fitter
from ..model import SEEN, Report
from ..presets import DEFAULT_KIND, Schedule
from ..provenance import provenance
from ..registry import write_model
from .corpus import Corpus, Mix, corpus_examples, usual_by_products, usual_endings
from .mechanisms import CorpusMechanism
from .sources import CREDITS

SCHEDULE = Schedule(epochs=4, batch_size=192, learning_rate=3e-3, weight_decay=0.05, muon=True)
_STOPPING_SHARE = 0.005  # of the whole mechanisms
_REHEARSED = 4000


def fit_builtin(
    corpus: Corpus,
    folder: Path,
    work: Path,
    report: Report,
    mix: Mix,
    schedule: Schedule,
    device: str = "auto",
    seed: int = 0,
) -> None:
    """`work` keeps the checkpoints."""
    started = time.monotonic()
    report("Making examples", 0)
    examples, stopping = _training_and_stopping(corpus, mix, seed)
    endings = usual_endings(examples)
    graphs = []
    for graph in map_items(partial(Example.graph, endings=endings), [*examples, *stopping]):
        graphs.append(graph)
        report("Featurising", len(graphs) / (len(examples) + len(stopping)))
    shape, longest = Shape(endings=len(endings)), max(graph.paths.shape[1] - 1 for graph in graphs)
    mixtures = [".".join(example.flask) for example in examples]
    checkpoints = work / f"fit-{digest(repr((schedule, shape, seed, FEATURES_VERSION)), *endings, *mixtures)}"
    checkpoints.mkdir(parents=True, exist_ok=True)
    fitter = Fitter(schedule, choose_device(device), seed, checkpoints, lambda _, done: report("Training", done))
    graph_set = GraphSet(graphs, fitter.device)
    del graphs
    networks = fitter.fit("chain", partial(ChainNetwork, shape), graph_set, len(stopping))

    mechanisms = [*corpus.whole, *corpus.fragments]
    seen = torch.tensor([key for mechanism in mechanisms for key in mechanism.keys])
    architecture = {"shape": asdict(shape), "members": len(networks), "endings": endings, "longest_path": longest}
    model = ChainModel(None, architecture, nn.ModuleList(networks), {SEEN: seen.unique()})
    model.calibrate(corpus.calibration)
    unlearnable = sum(not step.moves for mechanism in mechanisms for step in mechanism.steps)
    card: TrainingRecord = {
        "model": DEFAULT_KIND,
        "mode": Level.ELEMENTARY,
        "snapshot": None,
        "parent": None,
        "licences": [*CREDITS.values(), "Model-written templates and starter set (MIT)"],
        "seed": seed,
        "settings": {"preset": None, "without": None, **asdict(schedule), "mix": asdict(mix)},
        **provenance(model),
        "trained_on": len(examples),
        "carved_out": len(stopping),
        "scope": scope_of(f"{mixture}>>" for mixture in mixtures),
        "notes": {**corpus.counts, "steps whose arrows it cannot learn": unlearnable},
        "by_products": usual_by_products(corpus.whole),
        "evaluation": None,
        "comparison": None,
        "promoted": True,
        "seconds": round(time.monotonic() - started, 1),
        "curves": fitter.curves_as_json(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    write_rehearsal(folder, _varied_sample(examples, seed))
    write_model(folder, model, card, half=True)


def _training_and_stopping(corpus: Corpus, mix: Mix, seed: int) -> tuple[list[Example], list[Example]]:
    """Mechanisms are divided by their products."""

    def part(held: bool) -> Corpus:
        patents, varied = ([m for m in some if _is_held(m) == held] for some in (corpus.patents, corpus.varied))
        return replace(corpus, patents=patents, varied=varied, fragments=[] if held else corpus.fragments)

    examples = corpus_examples(part(held=False), mix, seed)
    flasks = {example.flask for example in examples}
    return examples, [example for example in corpus_examples(part(held=True), mix, seed) if example.flask not in flasks]


def _is_held(mechanism: CorpusMechanism) -> bool:
    return int(digest(mechanism.product), 16) % 1000 < 1000 * _STOPPING_SHARE


def _varied_sample(examples: Sequence[Example], seed: int) -> list[Example]:
    """Rare reagents and endings are likelier to be drawn, and so are small flasks, which are quicker to rehearse."""
    rng = random.Random(seed)

    def topic(example: Example) -> object:
        return example.endings or (min(example.moves[0].reactants, key=len), len(example.moves[0].paths[0].sites))

    counts = Counter(map(topic, examples))

    def waiting_time(example: Example) -> float:
        return float(rng.expovariate(1) * counts[topic(example)] ** 0.15 * sum(map(len, example.flask)) ** 0.5)

    return sorted(examples, key=waiting_time)[:_REHEARSED]
