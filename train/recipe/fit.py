"""Training the built-in model on a corpus, and writing its folder."""

import random
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import torch
from torch import nn

from ...curate.describe.identity import digest
from ...curate.steps.step import Step
from ...curate.vocabulary import Level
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
from ..registry import write_model
from ..retrain import provenance
from .corpus import corpus_examples, usual_by_products, usual_endings
from .mechanisms import Mechanism
from .sources import CREDITS

SCHEDULE = Schedule(epochs=10, batch_size=96, learning_rate=5e-3, weight_decay=0.05, muon=True)
_STOPPING_SHARE = 0.005  # of the whole mechanisms
_REHEARSED = 4000


@dataclass(frozen=True)
class Corpus:
    whole: list[Mechanism]  # explained patents, and templates varied over substrates
    fragments: list[Mechanism]
    calibration: list[Step]  # of kinds that are not trained on, as users' chemistry will not be
    counts: dict[str, int]  # what it was made from, for the card


def fit_builtin(
    corpus: Corpus,
    folder: Path,
    work: Path,
    report: Report,
    schedule: Schedule = SCHEDULE,
    device: str = "auto",
    seed: int = 0,
    parent: ChainModel | None = None,
) -> ChainModel:
    """`work` keeps the checkpoints. Training goes on from `parent`, whose endings stay."""
    started = time.monotonic()
    is_held = [int(digest(mechanism.product), 16) % 1000 < 1000 * _STOPPING_SHARE for mechanism in corpus.whole]
    trained, held = ([m for m, h in zip(corpus.whole, is_held, strict=True) if h == wanted] for wanted in (False, True))
    examples = corpus_examples(trained, corpus.fragments, seed)
    flasks = {example.flask for example in examples}
    stopping = [example for example in corpus_examples(held, (), seed) if example.flask not in flasks]
    endings = parent.endings if parent else usual_endings(examples)
    graphs = []
    for example in (*examples, *stopping):
        graphs.append(example.graph(endings))
        report("Featurising", len(graphs) / (len(examples) + len(stopping)))
    shape, longest = Shape(endings=len(endings)), max(graph.paths.shape[1] - 1 for graph in graphs)
    checkpoints = work / f"fit-{digest(repr((schedule, shape, seed, bool(parent))), *map(repr, examples))}"
    checkpoints.mkdir(parents=True, exist_ok=True)
    fitter = Fitter(schedule, choose_device(device), seed, checkpoints, lambda _, done: report("Training", done))
    graph_set = GraphSet(graphs, fitter.device)
    del graphs
    parents = list(parent.networks) if parent else []
    networks = fitter.fit("chain", partial(ChainNetwork, shape), graph_set, len(stopping), parents)

    mechanisms = [*corpus.whole, *corpus.fragments]
    seen = torch.tensor([key for mechanism in mechanisms for key in mechanism.keys])
    seen = torch.cat((seen, parent.tables[SEEN])) if parent else seen
    architecture = {"shape": asdict(shape), "members": len(networks), "endings": endings, "longest_path": longest}
    model = ChainModel(None, architecture, nn.ModuleList(networks), {SEEN: seen.unique()})
    model.calibrate(corpus.calibration)
    unlearnable = sum(not step.moves for mechanism in mechanisms for step in mechanism.steps)
    card = {
        "model": DEFAULT_KIND,
        "mode": Level.ELEMENTARY,
        "snapshot": None,
        "parent": None,
        "licences": [*CREDITS.values(), "Model-written templates and starter set (MIT)"],
        "seed": seed,
        "settings": {"preset": None, "without": None, **asdict(schedule)},
        **provenance(model),
        "trained_on": len(examples),
        "carved_out": len(stopping),
        "scope": scope_of(".".join(example.flask) + ">>" for example in examples),
        "notes": corpus.counts | {"steps whose arrows it cannot learn": unlearnable},
        "by_products": usual_by_products(corpus.whole),
        "evaluation": None,
        "seconds": round(time.monotonic() - started, 1),
        "curves": fitter.curves_as_json(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    write_rehearsal(folder, _varied_sample(examples, seed))
    write_model(folder, model, card, half=True)
    return model


def _varied_sample(examples: Sequence[Example], seed: int) -> list[Example]:
    """Rare reagents and endings are likelier to be drawn, and so are small flasks, which are quicker to rehearse."""
    rng = random.Random(seed)

    def topic(example: Example) -> object:
        return example.endings or (min(example.moves[0].reactants, key=len), len(example.moves[0].paths[0].sites))

    counts = Counter(map(topic, examples))

    def turn(example: Example) -> float:
        return float(rng.expovariate(1) * counts[topic(example)] ** 0.15 * sum(map(len, example.flask)) ** 0.5)

    return sorted(examples, key=turn)[:_REHEARSED]
