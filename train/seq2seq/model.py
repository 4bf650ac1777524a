"""A trained `seq2seq` model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from itertools import zip_longest
from typing import Any, Self, cast

import torch
from rdkit import DataStructs
from rdkit.Chem import rdFingerprintGenerator
from torch import Tensor, nn

from ...curate.errors import CurlyarrowError
from ...curate.molecules.smiles import read_smiles
from ...curate.molecules.tokens import tokenise
from ...curate.steps.step import OverallReaction, Reaction, split_mixture
from ...curate.wording import tally
from ..model import Model, Proposal, TrainingSet
from ..prediction import read_mixture
from ..presets import Preset
from .cursor import PAD, UNKNOWN
from .features import MAX_OUTPUT, Spelled, aligned_products, spelled_reaction, why_dropped
from .network import Sentences, Translator, TranslatorSize
lazy from ..evaluation.charts import attention_chart, embedding_chart

_MIN_BEAM = 10
_BATCH = 32
_PLOTTED = 40  # the commonest tokens, whose embeddings a report shows
_MOST_GROWTH = 15  # tokens by which an output may be longer than its input
_PAPER_WIDTH, _PAPER_LAYERS = 600, 3
_SPECIAL_TOKENS = ("<pad>", "<edge>", "?", ".", ">")  # in the order of their codes in `cursor`
_MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2)


class Seq2SeqModel(Model):
    @classmethod
    def train(cls, data: TrainingSet) -> Self | None:
        data.notes["dropped"] = tally(Counter(filter(None, map(why_dropped, data.steps))))
        trained, stopping = (
            [
                list(map(tokenise, spelled.text.tobytes().decode().split()))
                for spelled in data.features(Spelled, spelled_reaction, [s for s in steps if not why_dropped(s)])
            ]
            for steps in (data.steps, data.stopping)
        )
        if not trained:
            return None
        counts = Counter(token for pair in trained for side in pair for token in side)
        vocabulary = list(dict.fromkeys((*_SPECIAL_TOKENS, *(token for token, _ in counts.most_common()))))
        shape = TranslatorSize(len(vocabulary))
        if data.preset == Preset.BEST:
            shape = TranslatorSize(len(vocabulary), _PAPER_WIDTH, _PAPER_LAYERS)
        model = cls(data.mode, {"shape": asdict(shape), "vocabulary": " ".join(vocabulary)}, nn.ModuleList())
        inputs, outputs = zip(*trained, *stopping, strict=True)
        examples = model._sentences(inputs, outputs, data.fitter.device)
        model.networks.extend(data.fitter.fit("seq2seq", partial(Translator, shape), examples, len(stopping)))
        return model

    @classmethod
    def blank_networks(cls, architecture: dict[str, Any]) -> list[nn.Module]:
        return [Translator(TranslatorSize(**architecture["shape"]))]

    @property
    def _network(self) -> Translator:
        return cast(Translator, self.networks[0])

    @cached_property
    def _vocabulary(self) -> list[str]:
        return str(self.architecture["vocabulary"]).split(" ")

    def _sentences(
        self, inputs: Sequence[list[str]], outputs: Sequence[list[str]], device: torch.device | None = None
    ) -> Sentences:
        codes = {token: code for code, token in enumerate(self._vocabulary)}
        pairs = list(zip_longest(inputs, outputs, fillvalue=list[str]()))
        sides = ([[codes.get(token, UNKNOWN) for token in pair[side]] for pair in pairs] for side in (0, 1))
        return Sentences(next(sides), next(sides), device or self.device)

    def _batches(
        self, mixtures: Sequence[str], products: Sequence[str] = ()
    ) -> Iterator[tuple[list[int], tuple[Tensor, Tensor]]]:
        if mixtures:
            sentences = self._sentences(list(map(tokenise, mixtures)), list(map(tokenise, products)))
            yield from ((rows.tolist(), sentences.batch(rows)) for rows in sentences.sizes.argsort().split(_BATCH))

    def _translations(self, mixtures: Sequence[str], width: int) -> list[list[tuple[str | None, float]]]:
        """Canonical products, or None where the output is no molecule."""
        found: list[list[tuple[str | None, float]]] = [[] for _ in mixtures]
        for rows, (inputs, _) in self._batches(mixtures):
            longest = min(MAX_OUTPUT, inputs.shape[1] + _MOST_GROWTH)
            for row, beam in zip(rows, self._network.search(inputs, width, longest), strict=True):
                found[row] = [(_molecules("".join(self._vocabulary[code] for code in codes)), p) for codes, p in beam]
        return found

    def propose(self, mixtures: Sequence[str], top: int) -> list[list[Proposal]]:
        results = []
        for mixture, beam in zip(mixtures, self._translations(mixtures, max(_MIN_BEAM, top)), strict=True):
            (reactants, reagents), pooled = split_mixture(mixture), dict[str, Proposal]()
            for products, probability in beam:
                if products:
                    step = str(OverallReaction(reactants, products, reagents))
                    pooled.setdefault(products, Proposal(products, 0, step)).probability += probability
            results.append(sorted(pooled.values(), key=lambda proposal: -proposal.probability)[:top])
        return results

    @torch.inference_mode()
    def own_measures(
        self, steps: Sequence[Reaction], proposals: Sequence[Sequence[Proposal]]
    ) -> dict[str, list[float]]:
        """The paper's. It decoded greedily, so that is how invalid output is counted."""
        mixtures, entropies = [step.mixture for step in steps], [0.0] * len(steps)
        for rows, batch in self._batches(mixtures, list(map(aligned_products, steps))):
            means = self._network.token_losses(batch).sum(1) / (batch[1][:, 1:] != PAD).sum(1)
            for row, mean in zip(rows, means.tolist(), strict=True):
                entropies[row] = mean
        return {
            "tanimoto": [
                _similarity(s, own[0].products) if own else 0 for s, own in zip(steps, proposals, strict=True)
            ],
            "invalid": [float(not beam or not beam[0][0]) for beam in self._translations(mixtures, 1)],
            "cross_entropy": entropies,
        }

    @torch.inference_mode()
    def own_charts(self, step: Reaction) -> list[str]:
        products = aligned_products(step)
        _, (inputs, outputs) = next(self._batches([step.mixture], [products]))
        source, target = tokenise(step.mixture), tokenise(products)
        attention = self._network.decode(self._network.encode(inputs), outputs)[2][0, : len(target), : len(source)]
        common = slice(UNKNOWN + 1, UNKNOWN + 1 + _PLOTTED)
        return [
            attention_chart(source[::-1], target, attention.cpu().numpy()),
            embedding_chart(self._vocabulary[common], self._network.embed.weight[common].detach().cpu().numpy()),
        ]


def _molecules(text: str) -> str | None:
    try:
        return read_mixture(text)
    except CurlyarrowError:
        return None


def _similarity(step: Reaction, products: str) -> float:
    prints = [_MORGAN.GetFingerprint(mol) for mol in (step.product_mol, read_smiles(products))]
    return float(DataStructs.TanimotoSimilarity(*prints))


MODEL = Seq2SeqModel
