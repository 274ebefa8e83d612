"""Fits the weights in keyobj_search/localization/confirmation.py, and checks them on held-out sets.

    python -m benchmarks.calibrate FILM_SET OTHER_SET... --work FOLDER

Each query is run on its whole library and on parts of it. A shot is left out by withholding its keyframes
from the shortlist. The other sets' queries are also run on the first set's film, which holds none of them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import mean

import numpy as np
from scipy.special import expit

from benchmarks.labelled import LabelledSet, open_sets, parser, print_table
from indexer.arrays import Array
from indexer.config import load_config
from keyobj_search import Scope
from keyobj_search.cascade import Cascade
from keyobj_search.evaluation.scoring import percent
from keyobj_search.evaluation.searching import exemplar
from keyobj_search.localization import confirmation
from keyobj_search.localization.by_patches import PatchLocaliser
from keyobj_search.localization.expansion import best_of_each
from keyobj_search.localization.frames import Finding, Frame
from keyobj_search.retrieval.shortlist import Shortlist
from keyobj_search.search import templates_of
from keyobj_search.threads import serial_blas

SETTINGS = load_config("default").search
KINDS = {"whole": 2, "absent": 2, "foreign": 1, "rare": 0.5, "clip": 0.5}
"""The libraries that a query is run on, and the weight of each in the fit."""
CLIP_SHOTS = 10


@dataclass(frozen=True)
class Case:
    """One query on one library: the best finding of each shot that counts."""

    kind: str
    presence: Array
    rightness: Array
    right: Array
    wanted: int


class Remembering(PatchLocaliser):
    """Samples each keyframe once, however many partial libraries hold it."""

    found: dict[int, Finding]

    def find(self, frames: list[Frame]) -> list[Finding]:
        new = super().find([frame for frame in frames if frame.number not in self.found])
        self.found |= {finding.frame.number: finding for finding in new}
        return [Finding(**vars(self.found[frame.number]) | {"frame": frame}) for frame in frames]


class Partial(Shortlist):
    holds: Callable[[Frame], bool]

    def take_subshot(self, video_id: str, subshot: int) -> list[Frame]:
        return list(filter(self.holds, super().take_subshot(video_id, subshot)))


def cases(own: LabelledSet, film: LabelledSet) -> Iterator[Case]:
    random, everything = np.random.default_rng(0), set(range(len(own.benchmark.shots)))
    for item, query in own.benchmark.searches():
        wanted, absent = item.wanted(query), everything - {*item.shots, *item.ignore}
        some = random.permutation(sorted(wanted)).tolist()
        clip = {*random.permutation(sorted(absent))[:CLIP_SHOTS].tolist(), *some[: random.integers(3)]}
        parts = {
            "whole": everything,
            "absent": absent,
            "rare": absent | {query.shot, *some[:2]},
            "clip": clip,
        }
        for target, kinds in ((own, parts), (film, {"foreign": None} if film is not own else {})):
            store, found = target.library.stores[0], {}
            with serial_blas, store.snapshot() as view:
                templates = (
                    kinds and templates_of(store, [view], [exemplar(own.folder, query, "crop")], [])[0]
                )
                for kind, shots in kinds.items():
                    localiser, shortlist = (
                        Remembering(templates, [], SETTINGS),
                        Partial([view], templates[0].vectors, Scope()),
                    )
                    localiser.found = found
                    shortlist.holds = lambda frame, shots=shots: (
                        not shots or own.benchmark.shot_at(frame.stored.time_s) in shots
                    )
                    findings = [
                        one.finding for one in Cascade(shortlist, localiser).examine(SETTINGS.shortlist)
                    ]
                    evidence = localiser.evidence(findings)
                    presence, rightness = confirmation.terms(evidence)
                    at = np.array([target.benchmark.shot_at(one.frame.stored.time_s) for one in findings])
                    best = best_of_each(at, rightness[:, 1])
                    best = best[~np.isin(at[best], [*item.ignore, query.shot] if shots else [])]
                    right = np.isin(at[best], list(wanted) if shots else [])
                    yield Case(kind, presence[best], rightness[best], right, len(wanted & (shots or set())))


def logistic(terms: Array, labels: Array, weights: Array) -> Array:
    """By Newton's method."""
    fitted, weights = np.zeros(terms.shape[1]), weights / weights.sum()
    for _ in range(20):
        odds = expit(terms @ fitted)
        curvature = (terms.T * weights * odds * (1 - odds)) @ terms + 1e-6 * np.eye(len(fitted))
        fitted -= np.linalg.solve(curvature, terms.T @ (weights * (odds - labels)) + 1e-6 * fitted)
    return fitted


def fit(sets: list[list[Case]]) -> tuple[Array, Array]:
    """Each set weighs the same."""
    every = [(case, KINDS[case.kind] / len(own)) for own in sets for case in own]
    present = [
        (case.rightness, case.right, np.full(len(case.right), weight))
        for case, weight in every
        if case.wanted
    ]
    best = [(case.presence[0], case.wanted > 0, weight) for case, weight in every]
    return logistic(*map(np.array, zip(*best, strict=True))), logistic(
        *map(np.concatenate, zip(*present, strict=True))
    )


def check(
    own: list[Case], weights: tuple[Array, Array], present_above: float = SETTINGS.present_above
) -> list[float | None]:
    def verdicts(*kinds: str) -> Iterator[tuple[Case, Array, Array]]:
        for case in own:
            if case.kind in kinds:
                present, right = expit(case.presence @ weights[0]), expit(case.rightness @ weights[1])
                yield (
                    case,
                    present * right,
                    (present >= present_above) & (right >= SETTINGS.confirm_above),
                )

    def error(chosen: list[tuple[Case, Array, Array]]) -> float | None:
        """The gap between score and share right, over ten bins of the scores above a tenth."""
        if not chosen:
            return None
        scores, right = (
            np.concatenate([one[1] for one in chosen]),
            np.concatenate([one[0].right for one in chosen]),
        )
        gaps = np.bincount((10 * scores).astype(int), scores - right)[1:]
        return percent([float(np.abs(gaps).sum() / (scores >= 0.1).sum())])

    whole = list(verdicts("whole"))
    return [
        percent(
            2 * int((kept & case.right).sum()) / (int(kept.sum()) + case.wanted) for case, _, kept in whole
        ),
        percent(mean(case.right[kept].tolist()) for case, _, kept in whole if kept.any()),
        *(percent(not kept.any() for _, _, kept in verdicts(kind)) for kind in ("absent", "foreign")),
        error(list(verdicts("whole", "absent"))),
        error(list(verdicts("clip"))),
        error([one for one in whole if one[0].wanted >= 0.4 * len(one[0].right)]),
    ]


def report(names: list[str], found: list[list[Case]]) -> None:
    for name, weights in zip(("PRESENCE", "RIGHTNESS"), fit(found), strict=True):
        print(f"{name} = np.array({weights.round(1).tolist()})")
    heading = [
        "F1",
        "Precision",
        "Silent when absent",
        "Silent in another film",
        "Error",
        "in a clip",
        "when common",
    ]
    rows = []
    for name, own in zip(names, found, strict=True):
        rows.append([f"{name}, shipped", *check(own, (confirmation.PRESENCE, confirmation.RIGHTNESS))])
        rows.append([f"{name}, held out", *check(own, fit([other for other in found if other is not own]))])
    print_table(["Set and weights", *heading], rows)
    shipped = confirmation.PRESENCE, confirmation.RIGHTNESS
    sweep = [
        [least, *(" / ".join(map(str, check(own, shipped, least)[:3])) for own in found)]
        for least in (0, 0.5, 0.6, 0.65, 0.7)
    ]
    print_table(["present_above: F1 / precision / silent when absent", *names], sweep)


def main() -> None:
    sets = open_sets(parser(__doc__).parse_args())
    report([own.name for own in sets], [list(cases(own, sets[0])) for own in sets])


if __name__ == "__main__":
    main()
