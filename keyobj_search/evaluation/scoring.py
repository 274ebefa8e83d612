"""Judges rankings of shots, and cuts, against labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import mean

import numpy as np

from indexer.arrays import Box, iou
from keyobj_search.evaluation.benchmark import LabelledObject, Query

TOP = 100
CUT_TOLERANCE_S = 0.3
GOOD_OVERLAP = 0.5


@dataclass(frozen=True)
class Answer:
    """A hit, placed among the labelled shots."""

    shot: int | None
    """None in another video."""
    time_s: float
    box: Box | None = None
    confirmed: bool = False


@dataclass(frozen=True)
class Verdict:
    """How one query fared."""

    item: LabelledObject
    query: Query
    ranking: list[Answer]
    """Each labelled shot once, without those that count neither way."""
    average_precision: float
    f1: float
    precision: float | None
    boxes_right: list[bool]


def judge(answers: Sequence[Answer], item: LabelledObject, query: Query) -> Verdict:
    wanted, ranking = item.wanted(query), []
    passed = {*item.ignore, query.shot}
    for answer in answers[:TOP]:
        if answer.shot is None or answer.shot not in passed:
            ranking.append(answer)
            passed.add(answer.shot)
    right = np.array([answer.shot in wanted for answer in ranking], bool)
    confirmed = np.array([answer.confirmed for answer in ranking], bool)
    precisions = right.cumsum() / np.arange(1, len(right) + 1)
    both, claimed = int((right & confirmed).sum()), int(confirmed.sum())
    return Verdict(
        item,
        query,
        ranking,
        float(precisions[right].sum() / len(wanted)),
        2 * both / (claimed + len(wanted)),
        both / claimed if claimed else None,
        [
            bool(iou(np.array(answer.box), np.array(item.boxes[answer.shot])).max() >= GOOD_OVERLAP)
            for answer in ranking[: len(wanted)]
            if answer.box and answer.shot is not None and item.boxes.get(answer.shot)
        ],
    )


def percent(values: Iterable[float | None]) -> float | None:
    """The mean of the values that exist."""
    known = [value for value in values if value is not None]
    return round(100 * mean(known), 1) if known else None


def ranking_figures(verdicts: Sequence[Verdict]) -> dict[str, float | None]:
    return {
        "map": percent(verdict.average_precision for verdict in verdicts),
        "confirmed_f1": percent(verdict.f1 for verdict in verdicts),
        "confirmed_precision": percent(verdict.precision for verdict in verdicts),
        "box_accuracy": percent(right for verdict in verdicts for right in verdict.boxes_right),
    }


def cut_f1(found_s: Sequence[float], true_s: Sequence[float]) -> float | None:
    """Each true cut claims the nearest found one that is still free. None where neither has a cut."""
    free = np.array(found_s, float)
    for cut_s in true_s:
        gaps = np.abs(free - cut_s)
        if len(free) and gaps.min() <= CUT_TOLERANCE_S:
            free = np.delete(free, gaps.argmin())
    total = len(found_s) + len(true_s)
    return 2 * (len(found_s) - len(free)) / total if total else None
