"""A trained `chain` model: from reactants to ranked steps."""

import math
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from typing import Any, NamedTuple, Self, cast

import numpy as np
import torch
from torch import nn

from ...curate.checks.plausibility.case import WARNING_PENALTY
from ...curate.checks.plausibility.judge import penalty
from ...curate.errors import InvalidError
from ...curate.steps.step import Reaction, Step
from ...curate.vocabulary import Mode
from ..evaluation.matching import is_recorded_outcome
from ..mechanistic.features import featurise, featurise_molecules
from ..mechanistic.graph import Graph, PathKind, SitePath, packed, unpacked
from ..mechanistic.model import MechanisticModel, pooled, ranked, read_all
from ..mechanistic.outcomes import PathStep
from ..mechanistic.sites import SiteScores, as_written, recorded_paths, site_classes
from ..model import AT_REST, UNFOCUSED, Focus, Forecast, Proposal, TrainingSet
from ..presets import Preset
from .averaging import averaged
from .batches import GraphSet
from .beam import search
from .calibration import Calibration, Evidence, Trial, doubt_of
from .examples import bare_step_graph, step_graph
from .intermediates import Intermediates, Links, step_links
from .network import FORMAT_2_SHAPE, ChainNetwork, Shape
from .rehearsal import rehearsal_examples

_PAIRS_PER_BATCH = 40_000  # attention grows with the square of a mixture's size, and larger batches pad more
_MIN_BEAM, _NARROW_BEAM = 32, 12  # the second is enough where unlikely steps are not wanted
_UNSEEN_CHEMISTRY, _UNUSUAL = 1e-4, 2  # a probability, and how fast the penalty lowers it
_MOST_PENALTY = 4
_HALOGEN_HYDRIDE = re.compile(r"\[(Cl|Br|I)H\d?-?\]")  # past the octet, which the engine allows
_LEAST_SHARE = 1e-7  # that rounding may leave to all steps together
_REHEARSED_PER_STEP, _MOST_REHEARSED = 4, 2000  # examples of the built-in model's
_FEWEST_TO_RECALIBRATE = 100  # steps; fewer say less than the parent's calibration does


class _Weighed(NamedTuple):
    """A mixture as the networks see it, before calibration."""

    proposals: list[Proposal]
    unchanged: float  # the weight of the paths that give the reactants back
    endings: dict[str, float]

    @property
    def reacting(self) -> float:
        return max(1 - sum(self.endings.values()), _LEAST_SHARE)

    @property
    def doubt(self) -> float:
        return doubt_of(self.unchanged + sum(proposal.probability for proposal in self.proposals), self.reacting)


class ChainModel(MechanisticModel):
    @classmethod
    def train(cls, data: TrainingSet) -> Self | None:
        graphs = _learnable(data.features(Graph, step_graph, data.labelled(data.steps)))
        if not graphs:
            return None
        data.count_unlearnable(len(data.steps) - len(graphs))
        graphs += _learnable(data.features(Graph, bare_step_graph, data.labelled(data.also_bare)))
        stopping = _learnable(data.features(Graph, step_graph, data.labelled(data.stopping)))
        links = np.concatenate([links.pairs for links in data.features(Links, step_links, data.steps)])
        shape, endings, parents, longest, calibration = Shape(), [], [], 0, Calibration()
        if data.parent:
            parent = cast(ChainModel, data.parent)
            if parent._is_of_format_2:
                raise InvalidError("That model is of an older design, which cannot be fine-tuned: choose another.")
            shape, endings, parents = _shape(parent.architecture), parent.endings, list(parent.networks)
            longest, calibration = parent.architecture["longest_path"], Calibration.of(parent.architecture)
        if endings:  # so that it does not forget what the built-in model knows
            pool = rehearsal_examples()
            wanted = min(len(pool), _REHEARSED_PER_STEP * len(graphs), _MOST_REHEARSED)
            chosen = random.Random(data.fitter.seed).sample(pool, wanted)
            graphs += [example.graph(endings) for example in chosen]
        examples = GraphSet(graphs + stopping, data.fitter.device)
        networks = data.fitter.fit("chain", partial(ChainNetwork, shape), examples, len(stopping), parents)
        if len(parents) == 1 and data.preset != Preset.BEST:  # whose networks train for long, and drift apart
            networks = [averaged(networks, parents[0])]
        architecture = {
            "shape": asdict(shape),
            "members": len(networks),
            "endings": endings,
            "longest_path": max(longest, *(graph.paths.shape[1] - 1 for graph in graphs)),
            **calibration._asdict(),
        }
        model = cls(data.mode, architecture, nn.ModuleList(networks), {"links": torch.as_tensor(links)})
        if len(stopping) >= (_FEWEST_TO_RECALIBRATE if parents else 1):
            model.calibrate(list(map(Step.parse, data.stopping)))
        return model

    @classmethod
    def blank_networks(cls, architecture: dict[str, Any]) -> list[nn.Module]:
        return [ChainNetwork(_shape(architecture)) for _ in range(architecture["members"])]

    @property
    def endings(self) -> list[str]:
        return list(self.architecture.get("endings", ()))

    @property
    def _is_of_format_2(self) -> bool:
        return "kinds" not in self.architecture["shape"]

    def propose(self, mixtures: Sequence[str], top: int) -> list[list[Proposal]]:
        return [forecast.proposals for forecast in self.forecast(mixtures, top)]

    def forecast(
        self, mixtures: Sequence[str], top: int, only: Mode | None = None, focus: Focus = UNFOCUSED
    ) -> list[Forecast]:
        calibration = Calibration.of(self.architecture)
        calibration = calibration._replace(temperature=min(calibration.temperature, focus.max_temperature))
        found = zip(mixtures, self._weighed(mixtures, top, only, focus.floor**calibration.temperature), strict=True)
        return [self._calibrated(mixture, each, top, calibration) for mixture, each in found]

    def reconsider(self, steps: Sequence[str], mixtures: Sequence[str]) -> list[list[Proposal]]:
        recorded = [self._recorded_path(Step.parse(step)) for step in steps]
        found = zip(mixtures, self._weighed(mixtures, 10, recorded=recorded), strict=True)
        calibration = Calibration.of(self.architecture)
        return [self._calibrated(mixture, each, len(each.proposals), calibration).proposals for mixture, each in found]

    def least_probability(self, step: Reaction) -> float:
        """Training cannot show all chemistry, so a step that the checks find plausible keeps a small chance."""
        if not self.endings or not isinstance(step, Step) or (cost := penalty(step)) >= WARNING_PENALTY:
            return 0
        return _UNSEEN_CHEMISTRY / math.exp(_UNUSUAL * cost)

    @torch.inference_mode()
    def sites(self, mixtures: Sequence[str], proposals: Sequence[Sequence[Proposal]]) -> list[SiteScores]:
        if self._is_of_format_2 or not mixtures:
            return super().sites(mixtures, proposals)
        mols, found = read_all(mixtures), [SiteScores({}, {}) for _ in mixtures]
        examples = GraphSet(list(map(featurise, mols)), self.device)
        for rows in _like_sized(examples.sizes.tolist()):
            batch = examples.batch(torch.tensor(rows))
            shares = torch.stack([network.labels(network.encode(batch)) for network in self._networks]).exp().mean(0)
            for row, roles in zip(rows, shares.tolist(), strict=True):
                classes = site_classes(mols[row])
                for scores, role in zip(found[row], roles, strict=True):
                    for kind, share in zip(classes, role, strict=False):
                        scores[kind] = scores.get(kind, 0) + share
        return found

    @property
    def _networks(self) -> list[ChainNetwork]:
        return cast(list[ChainNetwork], list(self.networks))

    def _recorded_path(self, step: Step) -> SitePath:
        """Its sites are those of the step's `mixture`. A path of one site, which cannot be, stands in for none."""
        paths = recorded_paths(step)[:1]
        if self._is_of_format_2:
            paths = [path for path in paths if path.kind < PathKind.TRANSFER_FIRST]
            paths = [path._replace(kind=PathKind.of(path.kind.breaks_first)) for path in paths]
        return as_written(step.plain_reactant_mol, paths[0]) if paths else SitePath((0,), PathKind.MAKES_FIRST)

    def _weighed(
        self,
        mixtures: Sequence[str],
        top: int,
        only: Mode | None = None,
        floor: float = 0,
        recorded: Sequence[SitePath] = (),
    ) -> list[_Weighed]:
        """A `recorded` path for each mixture is weighed too, however unlikely it is. `floor` is of the raw weights."""
        if not mixtures:
            return []
        graphs = [featurise_molecules(mixture.split(".")) for mixture in mixtures]
        for row, path in enumerate(recorded):
            graphs[row] = graphs[row]._replace(paths=packed([path]), labels=np.full((1, 2), -1, np.int16))
        results, examples = {}, GraphSet(graphs, self.device)
        width, longest = _NARROW_BEAM if floor else max(_MIN_BEAM, 3 * top), self.architecture["longest_path"]
        any_kind = not only or self._is_of_format_2
        kinds = [kind for kind in PathKind if any_kind or kind.is_radical == (only == Mode.RADICAL)]
        for rows in _like_sized(examples.sizes.tolist()):
            found = search(self._networks, examples.batch(torch.tensor(rows)), width, longest, kinds, bool(recorded))
            for row, (packed_paths, endings) in zip(rows, found, strict=True):
                paths = [(unpacked(path), probability) for path, probability in packed_paths]
                if recorded:  # so that the engine reaches it
                    paths.sort(key=lambda entry: entry[0] != recorded[row])
                if self._is_of_format_2 and self.mode == Mode.RADICAL:
                    paths = [(path._replace(kind=PathKind.of(path.kind.breaks_first, True)), p) for path, p in paths]
                steps = pooled(mixtures[row], paths, top, floor)
                results[row] = _Weighed(*steps, dict(zip(self.endings, endings, strict=True)))
        return [results[row] for row in range(len(mixtures))]

    @cached_property
    def _intermediates(self) -> Intermediates:
        return Intermediates(self.tables["links"].tolist() if "links" in self.tables else ())

    def _calibrated(self, mixture: str, raw: _Weighed, top: int, calibration: Calibration) -> Forecast:
        strictness = calibration.penalty_weight
        evidence = [
            Evidence(
                proposal.probability,
                calibration.intermediate_boost > 1 and self._intermediates.carry_on(mixture, proposal.products),
                _penalty(proposal) if strictness else 0,
            )
            for proposal in raw.proposals
        ]
        endings = dict(raw.endings)
        if endings and not raw.proposals:
            return Forecast([], {AT_REST: 1.0})
        reacting = raw.reacting
        if endings and raw.unchanged:  # a step that changes nothing, as bromide's on a bromide, is no reaction
            *weights, idle = calibration.weights([*evidence, Evidence(raw.unchanged, False, 0)], raw.doubt)
            idle_share = reacting * idle / (idle + sum(weights))
            endings[AT_REST] += idle_share
            reacting = max(reacting - idle_share, _LEAST_SHARE)
        else:
            weights = calibration.weights(evidence, raw.doubt)
        for proposal, weight in zip(raw.proposals, weights, strict=True):
            proposal.probability = weight
        proposals = ranked(raw.proposals, len(raw.proposals), reacting)
        if endings and (least := min(each.penalty for each in evidence)) >= WARNING_PENALTY:
            # Where every step is implausible, none happens.
            for proposal in proposals:
                kept = proposal.probability / math.exp(strictness * least)
                endings[AT_REST] += proposal.probability - kept
                proposal.probability = kept
        return Forecast(proposals[:top], endings)

    def calibrate(self, steps: Sequence[Step]) -> None:
        trials = []
        for step, raw in zip(steps, self._weighed([step.mixture for step in steps], 10), strict=True):
            evidence = [
                Evidence(p.probability, self._intermediates.carry_on(step.plain_reactants, p.products), _penalty(p))
                for p in raw.proposals
            ]
            is_right = [is_recorded_outcome(step, proposal.products) for proposal in raw.proposals]
            trials.append(Trial(evidence, is_right, raw.doubt))
        self.architecture |= Calibration.fitted(trials)._asdict()


def _penalty(proposal: Proposal) -> float:
    if _HALOGEN_HYDRIDE.search(proposal.products):
        return _MOST_PENALTY
    return min(cast(PathStep, proposal.how).outcome.judgement.penalty, _MOST_PENALTY)


def _shape(architecture: dict[str, Any]) -> Shape:
    return Shape(**FORMAT_2_SHAPE | architecture["shape"])


def _learnable(graphs: list[Graph]) -> list[Graph]:
    return [graph for graph in graphs if len(graph.paths)]


def _like_sized(sizes: list[int]) -> Iterator[list[int]]:
    rows: list[int] = []
    for row in sorted(range(len(sizes)), key=sizes.__getitem__):
        if rows and (len(rows) + 1) * max(sizes[row], 20) ** 2 > _PAIRS_PER_BATCH:
            yield rows
            rows = []
        rows.append(row)
    yield rows


MODEL = ChainModel
