"""Making reactions from templates."""

from collections.abc import Callable, Mapping, Sequence

from ...curate.errors import InvalidError
from ...curate.formats.write import format_of, write_steps
from ...curate.rows import AssessedRow
from ...db.records import ImportSummary
from .base import AnyPath, number_of, path_of
from .importing import Importing
lazy from ...curate.generation.mechanisms import sample_mechanisms
lazy from ...curate.generation.sampling import Template, TemplateSample, sample_templates, unstored_frame

MOST_SAMPLED = 100_000  # from one template


class Generating(Importing):
    def generate(
        self,
        templates: Sequence[Template],
        size: int,
        seed: int = 0,
        report: Callable[[float], None] = lambda done: None,
    ) -> dict[str, TemplateSample]:
        """Up to `size` distinct, checked reactions from each template, by its name. Nothing is stored."""
        return sample_templates(templates, _sample_size(size), seed, self.rules, report)

    def generate_mechanisms(
        self, size: int, seed: int = 0, report: Callable[[float], None] = lambda done: None
    ) -> dict[str, TemplateSample]:
        """The steps of up to `size` whole mechanisms from each mechanism template. Nothing is stored."""
        return sample_mechanisms(_sample_size(size), seed, self.rules, report)

    def add_generated(self, samples: Mapping[str, TemplateSample], why: str = "") -> ImportSummary:
        return self._store(_rows(samples), "generate", why)

    def write_generated(self, samples: Mapping[str, TemplateSample], path: AnyPath, overwrite: bool = False) -> int:
        """Gives how many were written."""
        return write_steps(unstored_frame(_rows(samples)), path_of(path), format_of(path_of(path)), overwrite)


def _sample_size(size: int) -> int:
    if number_of(size) > MOST_SAMPLED:
        raise InvalidError(f"A template is sampled {MOST_SAMPLED:,} times at most.")
    return size


def _rows(samples: Mapping[str, TemplateSample]) -> list[AssessedRow]:
    if not (rows := [row for sample in samples.values() for row in sample.rows]):
        raise InvalidError("No template gave a reaction, so nothing was saved.")
    return rows
