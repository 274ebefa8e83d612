"""Section 4 of Meng et al.: which selectors pick background noise over three clusters (Fig. 2)."""

import numpy as np

from indexer.arrays import Array
from indexer.selection.problem import pose
from indexer.selection.rivals import affine_problem, demote_outliers, selection_matrix
from indexer.selection.solvers import confidences
from keyobj_search.evaluation.findings import Scatter, Section, Table

POINTS, PICKS, K, ALPHA1, ALPHA2 = 2018, 30, 5, 5, 1
"""As in the paper. It does not give the clusters, so the next three are ours."""
CENTRES = np.array([[-0.5, -0.35], [0.5, -0.35], [0, 0.5]])
SPREAD = 0.1
PER_CLUSTER = 600
DRAWS = 5
STEPS = 100


def draw(seed: int) -> tuple[Array, Array]:
    """Points (n, 2), and which are outliers: over three deviations from every centre."""
    random = np.random.default_rng(seed)
    clustered = random.normal(CENTRES.repeat(PER_CLUSTER, 0), SPREAD)
    points = np.vstack([clustered, random.uniform(-1, 1, (POINTS - len(clustered), 2))])
    return points, np.linalg.norm(points[:, None] - CENTRES, axis=2).min(1) > 3 * SPREAD


def picks(points: Array) -> dict[str, Array]:
    affine = selection_matrix(affine_problem(points, ALPHA1), STEPS)
    scores = {
        "LLR-SDS": confidences(pose(points, K, ALPHA1, ALPHA2), STEPS),
        "SDS": confidences(pose(points, K, ALPHA1, None), STEPS),
        "SMRS": np.linalg.norm(affine, axis=1),
        "SMRS with outlier removal": demote_outliers(affine),
    }
    return {name: np.argsort(-values, kind="stable")[:PICKS] for name, values in scores.items()}


def synthetic_section() -> Section:
    counts: dict[str, list[int]] = {}
    plots = []
    for seed in range(DRAWS):
        points, stray = draw(seed)
        for name, picked in picks(points).items():
            counts.setdefault(name, []).append(int(stray[picked].sum()))
            if seed == 0:
                plots.append(Scatter(f"{name}: {counts[name][0]} outliers", points, picked, stray[picked]))
    table = Table(
        f"Outliers among the first {PICKS} representatives (Fig. 2)",
        f"{POINTS:,} points in three clusters and uniform noise, drawn {DRAWS} times; the plots show the "
        "first draw. An outlier is over three deviations from every centre.",
        ["Selector", "Mean", "Each draw"],
        [[name, f"{np.mean(each):.1f}", " ".join(map(str, each))] for name, each in counts.items()],
    )
    return Section("Synthetic data", {"synthetic_outliers": counts}, [table], plots)
