"""Section 5.5 of Meng et al. on a user's copy of Groundhog Day, beside the figures that the paper prints."""

from itertools import pairwise
from typing import Any

from indexer.config import Config
from indexer.video.sources import open_source
from keyobj_search.evaluation.benchmark import Benchmark, LabelledObject
from keyobj_search.evaluation.findings import Say, Section, Table, cell
from keyobj_search.evaluation.groundhog_data import OBJECTS, Layout, read_labels
from keyobj_search.evaluation.pools import MIN_KEYFRAMES, LabelledShot
from keyobj_search.evaluation.protocol import OURS, RATIOS, average_percent

KEYFRAMES, SHOTS = 5640, 752
SELECTORS = ("SDS", "LLR", OURS)
TABLE_2 = {
    "Red clock": (9, 23.31, 38.64, 12.48),
    "Black clock": (8, 15.86, 16.68, 12.99),
    "Frames sign": (6, 1.65, 47.88, 2.25),
    "Digital clock": (14, 7.92, 9.20, 5.49),
    "Phil sign": (9, 6.51, 23.18, 5.43),
    "Microphone": (8, 7.13, 4.77, 0.97),
    "Average": (9, 10.40, 23.39, 6.60),
}
"""Shots, then the percent of proposals for each of SELECTORS."""
RECALLS = {0.1: 0.74, 0.14: 0.78, 1: 0.80}
"""Of LLR-SDS, by selection ratio (section 5.5.1)."""
SURVEY_PX = 160 * 90


def survey(layout: Layout, config: Config, say: Say) -> tuple[Benchmark, list[str]]:
    """The user's data as a benchmark, and how its keyframes and shots differ from the paper's."""
    cuts_s, keyframes, gaps = [], 0, 0
    with open_source(layout.footage, layout.shot_list) as source:
        tracks = read_labels(
            layout.labels, source
        )  # Before the slow part, as these are the likelier to be wrong.
        for stretch in source.stretches():
            say(f"Counting keyframes and shots: {stretch[0] / source.info.duration_s:.0%}")
            scan = source.scan(stretch, config.keyframes, SURVEY_PX)
            cuts_s += scan.cuts_s
            keyframes, gaps = keyframes + len(scan.keyframes), gaps + len(scan.gaps)
        shots = list(pairwise([0, *cuts_s, source.info.duration_s]))
    counts = [("Keyframes", keyframes, KEYFRAMES), ("Shots", len(shots), SHOTS)]
    differences = [
        f"{name}: {ours:,} here, {theirs:,} in the paper." for name, ours, theirs in counts if ours != theirs
    ]
    if not layout.shot_list:
        differences.append("There is no shots.csv, so the shots are those that keyobj finds.")
    if gaps:
        differences.append(f"Parts of the footage that cannot be read: {gaps}.")
    objects = [LabelledObject(name, [], [], [], track=track) for name, track in tracks.items()]
    return Benchmark(str(layout.footage), layout.labels.name, shots, objects), differences


def object_differences(benchmark: Benchmark, shots: list[LabelledShot]) -> list[str]:
    differences = []
    for item in benchmark.objects:
        ours, theirs = sum(item.name in shot.tracks for shot in shots), TABLE_2[item.name][0]
        if not item.track:
            differences.append(f"{item.name}: no labels.")
        elif ours != theirs:
            differences.append(
                f"{item.name}, shots of at least {MIN_KEYFRAMES} keyframes: "
                f"{ours} here, {theirs} in the paper."
            )
    return differences


def beside_the_paper(figures: dict[str, Any], differences: list[str]) -> Section:
    """`figures` are those of the selection protocol. Nothing shows that the footage is the film's."""
    counts = figures["shots_by_object"]
    ours = {
        name: [counts.get(name, 0), *(figures["percent_to_cover"][one].get(name) for one in SELECTORS)]
        for name in OBJECTS
    }
    ours["Average"] = [
        sum(counts.values()) / len(counts),
        *(average_percent(figures, one) for one in SELECTORS),
    ]
    recalls = dict(zip(RATIOS, figures["recall_by_ratio"][OURS], strict=True))
    recalls[1] = figures["recall_of_all_proposals"]
    tables = [
        Table(
            "Percent of proposals needed to cover the object",
            "Each cell: measured on your footage / printed in the paper's Table 2.",
            ["Object", "Shots", *SELECTORS],
            [
                [
                    name,
                    *(
                        f"{cell(a, n)} / {cell(b, n)}"
                        for a, b, n in zip(ours[name], row, (0, 2, 2, 2), strict=True)
                    ),
                ]
                for name, row in TABLE_2.items()
            ],
        ),
        Table(
            f"Average recall of {OURS}",
            "At an overlap of 0.7.",
            ["Proposals kept", "Your footage", "The paper"],
            [[f"{ratio:.0%}", cell(recalls[ratio]), cell(theirs)] for ratio, theirs in RECALLS.items()],
        ),
    ]
    printed = {name: dict(zip(["shots", *SELECTORS], row, strict=True)) for name, row in TABLE_2.items()}
    paper = {"percent_to_cover": printed, "recall_by_ratio": RECALLS}
    return Section("Beside the paper", {"printed_in_the_paper": paper, "differences": differences}, tables)
