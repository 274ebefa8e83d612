"""Sections 5.4 and 5.5 of Meng et al.: every selector on the same pools of proposals."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from msgspec.structs import replace

from indexer.arrays import Array
from indexer.config import Selection
from indexer.selection import rivals
from indexer.selection.key_objects import Selector, at_random
from keyobj_search.evaluation.findings import Curves, Gallery, Say, Section, Table, cell
from keyobj_search.evaluation.pictures import marked
from keyobj_search.evaluation.pools import MIN_KEYFRAMES, Opener, Pool
from keyobj_search.evaluation.recall import COVERING_OVERLAP, Outcome, measure

RATIOS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.14, 0.2)
OVERLAPS = (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
FIGURE_5_RATIO = 0.01
TENTH = RATIOS.index(0.1)
ALPHA2S = (-3, -2, -1, -0.5, 0, 1)
SDS_ALPHAS = (2, 3, 5, 10, 15, 20, 30)
SMRS_ALPHAS = (2, 3, 5, 10, 20, 30)
TUNING_STEPS = 20
TOPICAL_PROPOSALS, TOPICAL_PICKS, TOPICAL_OVERLAP = 100, 8, 0.5
"""Section 5.4, which also sets k = 3, alpha1 = 2 and alpha2 = -1."""
OURS = "LLR-SDS"


def by_ratio(total: int) -> Array:
    return np.rint(np.array(RATIOS) * total).astype(int)


def compare(
    pools: Sequence[Pool],
    settings: Selection,
    sizes: Callable[[int], Array],
    overlap: float,
    sds_alphas: Sequence[float],
    say: Say,
) -> tuple[dict[str, Outcome], dict[str, float]]:
    """Each selector's outcome, and the best alphas. The paper tunes SDS and SMRS, and not LLR-SDS."""
    runs = count(1)

    def run(selector: Selector, **changes: Any) -> Outcome:
        say(f"Comparing selectors: run {next(runs)}")
        return measure(pools, selector, replace(settings, **changes), sizes)

    def best_alpha(selector: Callable[..., Array], alphas: Sequence[float]) -> float:
        rough = partial(selector, steps=TUNING_STEPS)
        return max(alphas, key=lambda alpha: run(rough, alpha1=alpha).recall(overlap).mean())

    alphas = {
        OURS: best_alpha(rivals.settled_llr_sds, SDS_ALPHAS),
        "SDS": best_alpha(rivals.sds, sds_alphas),
        "SMRS": best_alpha(rivals.smrs, SMRS_ALPHAS),
    }
    outcomes = {
        OURS: run(rivals.settled_llr_sds, priors=False),
        "LLR-wSDS": run(rivals.settled_llr_sds, priors=True),
        "LLR-SDS, best alpha1": run(rivals.settled_llr_sds, alpha1=alphas[OURS]),
        "SDS": run(rivals.sds, alpha1=alphas["SDS"]),
        "SMRS": run(rivals.smrs, alpha1=alphas["SMRS"]),
        "SMRS with outlier removal": run(rivals.smrs_without_outliers, alpha1=alphas["SMRS"]),
        "LLR": run(rivals.llr),
        "K-medoids": run(rivals.k_medoids),
        "Density peaks": run(rivals.density_peaks),
        "Objectness": run(rivals.objectness),
        "Random": run(at_random),
    }
    return outcomes, alphas


def selection_section(
    pools: Sequence[Pool], settings: Selection, say: Say, pictures_from: Opener | None = None
) -> Section:
    settings = replace(settings, priors=False)
    outcomes, alphas = compare(pools, settings, by_ratio, COVERING_OVERLAP, SDS_ALPHAS, say)
    topical, topical_alphas = compare(
        [pool.best_of_each_keyframe(TOPICAL_PROPOSALS) for pool in pools],
        replace(settings, k=3, alpha1=2, alpha2=-1),
        lambda total: np.array([TOPICAL_PICKS]),
        TOPICAL_OVERLAP,
        [2],
        say,
    )
    say("Varying alpha2")
    sweep = {"SDS": measure(pools, rivals.sds, settings, by_ratio)}
    sweep |= {
        f"{one:g}": measure(pools, rivals.settled_llr_sds, replace(settings, alpha2=one), by_ratio)
        for one in ALPHA2S
    }
    sweep["LLR"] = outcomes["LLR"]

    names = np.array([name for pool in pools for name in pool.shot.tracks])
    ceilings = np.concatenate([pool.overlaps.max(0, initial=0) for pool in pools])
    at = RATIOS.index(FIGURE_5_RATIO)
    figures = {
        "shots": len(pools),
        "shots_by_object": {name: int((names == name).sum()) for name in dict.fromkeys(names.tolist())},
        "proposals": sum(len(pool.vectors) for pool in pools),
        "recall_of_all_proposals": _rounded(
            np.average(ceilings >= COVERING_OVERLAP, weights=outcomes[OURS].weights)
        ),
        "ratios": RATIOS,
        "recall_by_ratio": {name: _rounded(one.recall(COVERING_OVERLAP)) for name, one in outcomes.items()},
        "overlaps": OVERLAPS,
        "recall_by_overlap": {
            name: _rounded([one.recall(overlap)[at] for overlap in OVERLAPS])
            for name, one in outcomes.items()
        },
        "recall_by_alpha2": {name: _rounded(one.recall(COVERING_OVERLAP)) for name, one in sweep.items()},
        "recall_at_8": {name: _rounded(one.recall(TOPICAL_OVERLAP)[0]) for name, one in topical.items()},
        "percent_to_cover": {
            name: _percent_by_object(one.shares, names)
            for name, one in outcomes.items()
            if one.shares is not None
        },
        "alpha1": settings.alpha1,
        "best_alpha": alphas,
        "best_alpha_at_8": topical_alphas,
    }
    galleries = [_misses(pools, outcomes[OURS], pictures_from)] if pictures_from else []
    return Section(
        "Selection of key objects", {"selection": figures}, _tables(figures), _plots(figures), galleries
    )


def _rounded(values: Any) -> Any:
    return np.round(values, 3).tolist()


def _percent_by_object(shares: Array, names: Array) -> dict[str, float]:
    return {
        name: round(100 * float(shares[names == name].mean()), 2) for name in dict.fromkeys(names.tolist())
    }


def average_percent(figures: dict[str, Any], selector: str) -> float | None:
    """The last row of Table 2: each object counts the same."""
    by_object = figures["percent_to_cover"].get(selector)
    return float(np.mean(list(by_object.values()))) if by_object else None


def _tables(figures: dict[str, Any]) -> list[Table]:
    shown = [RATIOS.index(ratio) for ratio in (0.001, 0.005, 0.01, 0.05, 0.1, 0.2)]
    header = [*(f"{100 * RATIOS[n]:g}%" for n in shown), "Mean"]

    def recalls(curve: list[float]) -> list[str]:
        return [*(cell(curve[n]) for n in shown), cell(float(np.mean(curve)))]

    covering = "SDS", "LLR", OURS
    best, best_at_8 = (
        ", ".join(f"{name} {alpha}" for name, alpha in figures[key].items())
        for key in ("best_alpha", "best_alpha_at_8")
    )
    return [
        Table(
            "Average recall by selection ratio (Fig. 4), recall@8 (Table 1) and share to cover (Table 2)",
            f"{figures['shots']} shots of at least {MIN_KEYFRAMES} keyframes, {figures['proposals']:,} "
            f"proposals. At overlap {COVERING_OVERLAP}, all proposals together recall "
            f"{figures['recall_of_all_proposals']:.2f}. The mean is over {len(RATIOS)} ratios. Recall@8 is "
            f"at overlap {TOPICAL_OVERLAP}. {OURS} has alpha1 = {figures['alpha1']:g}, and 2 at 8. "
            f"The alphas found best on these shots: {best}; at 8: {best_at_8}.",
            ["Selector", *header, "@8", "Cover %"],
            [
                [
                    name,
                    *recalls(curve),
                    cell(figures["recall_at_8"][name]),
                    cell(average_percent(figures, name), 1),
                ]
                for name, curve in figures["recall_by_ratio"].items()
            ],
        ),
        Table(
            "Average recall by alpha2 (Fig. 6)",
            "SDS and LLR are the two limits, at the same alpha1 and k.",
            ["alpha2", *header],
            [[name, *recalls(curve)] for name, curve in figures["recall_by_alpha2"].items()],
        ),
        Table(
            "Percent of proposals needed to cover each object (Table 2)",
            f"Covered: an overlap of {COVERING_OVERLAP}, or the best that any proposal has.",
            ["Object", "Shots", *covering],
            [
                [name, str(shots), *(cell(figures["percent_to_cover"][one][name]) for one in covering)]
                for name, shots in figures["shots_by_object"].items()
            ],
        ),
    ]


def _plots(figures: dict[str, Any]) -> list[Curves]:
    return [
        Curves("By selection ratio (Fig. 4)", "Selection ratio", RATIOS, figures["recall_by_ratio"], True),
        Curves("By overlap, at a ratio of 0.01 (Fig. 5)", "Overlap", OVERLAPS, figures["recall_by_overlap"]),
        Curves("By alpha2 (Fig. 6)", "Selection ratio", RATIOS, figures["recall_by_alpha2"], True),
    ]


def _misses(pools: Sequence[Pool], outcome: Outcome, open_footage: Opener) -> Gallery:
    """As Fig. 7: the selected proposal that comes closest."""
    pictures = []
    with open_footage() as source:
        for pool, order in zip(pools, outcome.orders, strict=True):
            chosen = order[: max(1, by_ratio(len(order))[TENTH])]
            for name, overlaps in zip(pool.shot.tracks, pool.overlaps.T, strict=True):
                if len(chosen) and overlaps[best := chosen[overlaps[chosen].argmax()]] < COVERING_OVERLAP:
                    time_s = pool.times_s[best]
                    caption = (
                        f"{name}, shot {pool.shot.number}: overlap {overlaps[best]:.2f}, "
                        f"and {overlaps.max():.2f} for the best of all proposals"
                    )
                    true = pool.shot.boxes_at(name, time_s)
                    pictures.append((marked(source, time_s, true, [pool.boxes_xyxy[best]]), caption))
    return Gallery(f"Objects that {OURS} misses at 10%", pictures)
