"""How far reviewers agree, as Krippendorff's α over the steps that two or more of them have voted on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from .derived import standing_votes
from .project import Project

NO_FINDING = "none"


@dataclass(frozen=True)
class AgreementScore:
    steps: int
    agreed: int  # steps on which all votes were alike
    alpha: float | None  # 1 is full agreement and 0 is chance. None while all votes are alike, or there are none.


@dataclass(frozen=True)
class Agreement:
    overall: AgreementScore
    by_pair: dict[tuple[str, str], AgreementScore]
    by_finding: dict[str, AgreementScore]  # by what the checks had found when the votes were cast


def agreement(project: Project) -> Agreement:
    """Settlements are not votes, and do not count."""
    sql = f"""
        SELECT list(reviewer ORDER BY reviewer) AS reviewers, list(verdict ORDER BY reviewer) AS verdicts,
               list_distinct(flatten(list(codes))) AS codes
        FROM {standing_votes("NOT settles")} GROUP BY step_id, chemistry HAVING count(*) > 1"""
    units = project.store.rows(sql)
    by_pair, by_finding = defaultdict(list), defaultdict(list)
    for unit in units:
        for (a, first), (b, second) in combinations(zip(unit["reviewers"], unit["verdicts"], strict=True), 2):
            by_pair[a, b].append((first, second))
        for code in unit["codes"] or [NO_FINDING]:
            by_finding[code].append(unit["verdicts"])
    return Agreement(
        score(unit["verdicts"] for unit in units),
        {pair: score(by_pair[pair]) for pair in sorted(by_pair)},
        {code: score(by_finding[code]) for code in sorted(by_finding)},
    )


def score(units: Iterable[Sequence[str]]) -> AgreementScore:
    """α for nominal values. Each unit is the two or more verdicts on one step."""
    counts = [Counter(verdicts) for verdicts in units]
    totals = sum(counts, Counter[str]())
    observed = sum(_unlike_pairs(unit) / (unit.total() - 1) for unit in counts)
    expected = _unlike_pairs(totals) / (totals.total() - 1) if totals else 0
    return AgreementScore(
        len(counts), sum(len(unit) == 1 for unit in counts), 1 - observed / expected if expected else None
    )


def _unlike_pairs(counts: Counter[str]) -> int:
    return counts.total() ** 2 - sum(count**2 for count in counts.values())
