"""Section 5 of Gatica-Perez and Sun: importance sampling against uniform sampling and exhaustive search."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import loky
import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from indexer.arrays import Array, iou
from indexer.config import Config, Search
from indexer.features.extractor import load_extractor
from indexer.features.projection import Projection, pack_codes
from indexer.library.stretches import StoredKeyframe
from indexer.summarise import make_thumbnail
from keyobj_search.evaluation.benchmark import ROUNDING_S
from keyobj_search.evaluation.findings import Gallery, Say, Section, Table, cell
from keyobj_search.evaluation.pictures import marked
from keyobj_search.evaluation.pools import LabelledShot, Opener, keyframe_at
from keyobj_search.evaluation.scoring import GOOD_OVERLAP
from keyobj_search.localization import patches
from keyobj_search.localization.colour import ColourModel, colour_model, estimate_lambda
from keyobj_search.localization.colour_metric import ColourMetric
from keyobj_search.localization.frames import Frame
from keyobj_search.localization.sampler import exhaustive, sample
from keyobj_search.retrieval.exemplars import Cutout
from keyobj_search.retrieval.templates import Template, make_template

LATTICE_XY, SCALES = (44, 30), 10
"""The paper's 13,200 configurations: every fourth pixel of a QSIF frame, at ten scales."""
GUIDED, UNIFORM, EXHAUSTIVE = "Importance sampling", "Uniform sampling", "Exhaustive search"
WORST_OBJECTS = 10


@dataclass(frozen=True)
class Case:
    """An object in a shot. Its first labelled keyframe is the exemplar, and the others are searched."""

    name: str
    frames: list[Frame]
    true_xyxy: list[Array]
    """For each frame (copies, 4), in fractions."""
    colour: ColourModel
    size_wh: tuple[float, float]
    template: Template | None
    """None where the config has no patch codes."""


def make_cases(
    open_footage: Opener,
    shots: Sequence[LabelledShot],
    config: Config,
    projection: Projection | None,
    say: Say,
) -> list[Case]:
    """Frames are searched as a library stores them: as a thumbnail and patch codes."""
    extractor = load_extractor(config.features) if projection else None

    def case(shot: LabelledShot, name: str, times_s: list[float]) -> Case:
        say(f"Preparing {name} for the sampler")
        with open_footage() as source:
            width, height = source.info.size_wh
            picture = source.picture_at(times_s[0] + ROUNDING_S)
            keyframes = [keyframe_at(source, time_s, config) for time_s in times_s[1:]]
        frames: list[Frame] = []
        for keyframe in keyframes:
            codes = np.empty((0, 0, 0), np.uint8)
            if extractor and projection:
                codes = pack_codes(projection(extractor.keyframe_grids([keyframe.picture]))[0])
            small = make_thumbnail(keyframe.picture, config.keyframes.thumbnail_px)
            stored = StoredKeyframe(keyframe.time_s, False, (0, 0, width, height), codes, small)
            frames.append(Frame("", len(frames), shot.number, 0, stored))
        first = shot.boxes_at(name, times_s[0])[0]
        x0, y0 = np.floor(first[:2]).clip(0, (width - 1, height - 1)).astype(int).tolist()
        x1, y1 = np.ceil(first[2:]).clip(1, (width, height)).astype(int).tolist()
        box, unit_px = (x0, y0, x1, y1), (width * height) ** 0.5
        return Case(
            name,
            frames,
            [shot.boxes_at(name, time_s) / (width, height, width, height) for time_s in times_s[1:]],
            colour_model(picture, box),
            ((x1 - x0) / unit_px, (y1 - y0) / unit_px),
            make_template(Cutout(picture, box), extractor, projection, config.search.views)
            if extractor and projection
            else None,
        )

    jobs = [(shot, *followed) for shot in shots for followed in shot.followed().items()]
    with threadpool_limits(1), ThreadPoolExecutor(loky.cpu_count()) as threads:
        return list(threads.map(lambda job: case(*job), jobs))


def _by_colour(case: Case, settings: Search) -> dict[str, Callable[[], Array]]:
    metric = ColourMetric([frame.thumbnail for frame in case.frames], case.colour, settings.colour_lambda)
    prior = metric.prior(case.size_wh)
    return {
        GUIDED: lambda: sample(metric, prior, metric.importance(), settings.samples).best()[0],
        UNIFORM: lambda: sample(metric, prior, None, settings.samples).best()[0],
        EXHAUSTIVE: lambda: exhaustive(metric, prior, LATTICE_XY, SCALES).best()[0],
    }


def _by_patches(case: Case, settings: Search) -> dict[str, Callable[[], Array]]:
    assert case.template
    trials = [patches.Trial.of(frame, case.template) for frame in case.frames]

    def everywhere() -> Array:
        metric, prior = patches.PatchMetric(trials), patches.prior_of(trials)
        return exhaustive(metric, prior, LATTICE_XY, SCALES).best()[0]

    return {
        GUIDED: lambda: patches.locate(trials, replace(settings, importance="guided"))[0],
        UNIFORM: lambda: patches.locate(trials, replace(settings, importance="uniform"))[0],
        EXHAUSTIVE: everywhere,
    }


def sampler_section(
    cases: Sequence[Case], settings: Search, say: Say, pictures_from: Opener | None = None
) -> Section:
    metrics = {"colour": _by_colour} | ({"patches": _by_patches} if cases[0].template else {})
    count = sum(len(case.frames) for case in cases)
    figures: dict[str, Any] = {"frames": count, "estimated_colour_lambda": _colour_lambda(cases)}
    rows, galleries = [], []
    for metric, searches in metrics.items():
        boxes: dict[str, list[Array]] = {GUIDED: [], UNIFORM: [], EXHAUSTIVE: []}
        spent_s = dict.fromkeys(boxes, 0.0)
        with threadpool_limits(1):
            for case in cases:
                say(f"Localising {case.name} by {metric}")
                for method, search in searches(case, settings).items():
                    began = time.thread_time()
                    boxes[method].append(search())
                    spent_s[method] += time.thread_time() - began
        figures[metric] = {}
        for method, found in boxes.items():
            overlaps = np.concatenate([_overlaps(*pair) for pair in zip(cases, found, strict=True)])
            own = figures[metric][method] = {
                "overlap": round(float(overlaps.mean()), 3),
                "found": round(float((overlaps >= GOOD_OVERLAP).mean()), 3),
                "cpu_ms": round(1000 * spent_s[method] / count, 2),
                "share_of_exhaustive_time": round(spent_s[method] / max(spent_s[EXHAUSTIVE], 1e-9), 3),
            }
            rows.append([f"{metric}: {method}", *map(cell, own.values(), (3, 2, 2, 3))])
        if pictures_from:
            galleries.append(_misses(metric, cases, boxes[GUIDED], pictures_from))
    table = Table(
        "The sampler against uniform sampling and exhaustive search",
        f"{count} keyframes, each searched for the box in its shot's first. Sampling tries "
        f"{settings.samples} boxes, and exhaustive search {np.prod(LATTICE_XY) * SCALES:,}. Times leave out "
        "what all three share: the exemplar's models and its patch cosines. Lambda for the colour metric, "
        f"estimated from the labelled boxes: {cell(figures['estimated_colour_lambda'])}.",
        ["Metric and method", "Mean overlap", f"Share at {GOOD_OVERLAP}", "CPU ms a frame", "Of exhaustive"],
        rows,
    )
    return Section("Localisation", {"sampler": figures}, [table], galleries=galleries)


def _overlaps(case: Case, boxes_xyxy: Array) -> Array:
    return np.array([iou(box, true).max() for box, true in zip(boxes_xyxy, case.true_xyxy, strict=True)])


def _colour_lambda(cases: Sequence[Case]) -> float | None:
    """The last row of Table 1."""
    distances = np.concatenate(
        [
            ColourMetric([], case.colour, 1).distances(frame.thumbnail, true.clip(0, 1))
            for case in cases
            for frame, true in zip(case.frames, case.true_xyxy, strict=True)
        ]
    )
    return round(estimate_lambda(distances), 2) if distances.var() > 0 else None


def _misses(metric: str, cases: Sequence[Case], boxes: list[Array], open_footage: Opener) -> Gallery:
    pictures = []
    ranked = sorted(zip(cases, boxes, strict=True), key=lambda pair: _overlaps(*pair).mean())
    with open_footage() as source:
        scale = np.tile(source.info.size_wh, 2)
        for case, found in ranked[:WORST_OBJECTS]:
            overlaps = _overlaps(case, found)
            if overlaps[n := int(overlaps.argmin())] < GOOD_OVERLAP:
                picture = marked(
                    source, case.frames[n].stored.time_s, case.true_xyxy[n] * scale, [found[n] * scale]
                )
                pictures.append(
                    (picture, f"{case.name}: {overlaps[n]:.2f} here, {overlaps.mean():.2f} on average")
                )
    return Gallery(f"The sampler's worst overlaps, by {metric}", pictures)
