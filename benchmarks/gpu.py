"""The built-in network on a GPU against the CPU: the same results, and how much faster.

    python benchmarks/gpu.py [FEATURES.pt]

The first run needs RDKit, to write the features and the weights to that file. With the file, a machine needs only
torch, NumPy and `pip install --no-deps .`. It exits with an error if the devices disagree.
"""

import sys
import time
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import torch

from curlyarrow.train.chain.batches import GraphSet
from curlyarrow.train.chain.beam import search
from curlyarrow.train.chain.network import ChainNetwork, Shape
from curlyarrow.train.fitting.devices import choose_device, mixed_precision
from curlyarrow.train.fitting.learner import Learner
from curlyarrow.train.mechanistic.graph import Graph, PathKind
from curlyarrow.train.presets import Schedule

BATCH, BEAM, LONGEST_PATH = 256, 32, 12
# Relative to the CPU in float32. bfloat16 keeps three digits.
TOLERANCES = {"loss": 1e-3, "gradient": 1e-2, "loss in mixed precision": 0.1, "share of other first paths": 0.005}


def write_features(file):
    from curlyarrow.train.chain.rehearsal import rehearsal_examples
    from curlyarrow.train.registry import builtin_model

    model = builtin_model().load("cpu")
    graphs = [list(map(torch.as_tensor, example.graph(model.endings))) for example in rehearsal_examples()]
    shape = asdict(Shape(**model.architecture["shape"]))
    torch.save({"graphs": graphs, "shape": shape, "weights": model.networks[0].state_dict()}, file)


class Device:
    def __init__(self, name, cached):
        self.device = choose_device(name)
        self.examples = GraphSet([Graph(*(part.numpy() for part in graph)) for graph in cached["graphs"]], self.device)
        self.build = partial(ChainNetwork, Shape(**cached["shape"]))
        self.network = self.build().to(self.device).eval()
        self.network.load_state_dict(cached["weights"])
        self.batches = self.examples.sizes.argsort(stable=True).split(BATCH)

    def losses(self):
        torch.manual_seed(0)  # which picks among an example's right moves
        return torch.cat([self.network(self.examples.batch(rows)) for rows in self.batches[::4]])

    def gradient(self):
        found = torch.autograd.grad(self.losses().mean(), list(self.network.parameters()), materialize_grads=True)
        return torch.cat([part.flatten() for part in found])

    def first_paths(self):
        """Their probabilities, since symmetric paths tie."""
        found = []
        for rows in self.batches:
            found += search([self.network], self.examples.batch(rows), BEAM, LONGEST_PATH, list(PathKind))
        return torch.tensor([each.paths[0][1] if each.paths else 0 for each in found])

    def predictions_a_second(self):
        started = time.perf_counter()
        return len(self.first_paths()) / (time.perf_counter() - started)

    def training_examples_a_second(self, updates):
        rows, schedule = torch.arange(len(self.examples.sizes)), Schedule(epochs=100, batch_size=BATCH, muon=True)
        with TemporaryDirectory() as folder:
            learner = Learner(self.build, self.examples, rows, rows[:0], schedule, 0, Path(folder, "checkpoint.pt"), {})
            learner.train_until(updates, torch.get_num_threads())  # kernels are chosen for each new shape
            started = time.perf_counter()
            learner.train_until(2 * updates, torch.get_num_threads())
            return updates * BATCH / (time.perf_counter() - started)

    def print_speed(self, epochs):
        name = torch.cuda.get_device_name() if self.device.type == "cuda" else self.device.type
        trained, searched = self.training_examples_a_second(epochs * len(self.batches)), self.predictions_a_second()
        print(f"{name}, torch {torch.__version__}: {trained:,.0f} a second trained on, {searched:,.0f} searched")


def relative_error(found, expected):
    return float((found.detach().cpu().float() - expected.detach()).norm() / expected.detach().norm())


def main():
    file = Path(sys.argv[1] if len(sys.argv) > 1 else Path(gettempdir(), "curlyarrow-features.pt"))
    if not file.exists():
        write_features(file)
    torch.set_num_threads(min(torch.get_num_threads(), 2))
    cached = torch.load(file, weights_only=True)
    cpu, best = Device("cpu", cached), Device("auto", cached)
    if best.device.type == "cpu":
        print(f"There is no GPU here, so the CPU is compared with itself. Take {file} to a machine that has one.")
    losses = cpu.losses()
    with mixed_precision(best.device):
        mixed = best.losses()
    differs = ~torch.isclose(best.first_paths(), cpu.first_paths(), rtol=0.01, atol=1e-4)
    errors = {
        "loss": relative_error(best.losses(), losses),
        "gradient": relative_error(best.gradient(), cpu.gradient()),
        "loss in mixed precision": relative_error(mixed, losses),
        "share of other first paths": float(differs.float().mean()),
    }
    for name, error in errors.items():
        print(f"{name}: {error:.1e}, of {TOLERANCES[name]:.0e} allowed")
    cpu.print_speed(epochs=1)
    if best.device.type != "cpu":
        best.print_speed(epochs=4)
    if failed := [name for name, error in errors.items() if not error <= TOLERANCES[name]]:
        sys.exit(f"The devices disagree in: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
