"""Runs a benchmark's queries against a library, as a user would."""

from pathlib import Path
from typing import Any

import numpy as np

from indexer.config import Config
from indexer.video.model import Source
from indexer.video.sources import open_source
from keyobj_search.evaluation.benchmark import Benchmark, Query
from keyobj_search.evaluation.findings import Gallery, Say, Section, Table, cell
from keyobj_search.evaluation.pictures import jpeg, marked
from keyobj_search.evaluation.scoring import TOP, Answer, Verdict, cut_f1, judge, percent, ranking_figures
from keyobj_search.library import Library
from keyobj_search.pictures import load_picture
from keyobj_search.request import Exemplar

MODES = ("region", "crop")
WORST_QUERIES = 8
TILES_A_QUERY = 4


def exemplar(folder: Path, query: Query, mode: str) -> Exemplar:
    return Exemplar(folder / query.image, query.box) if mode == "region" else Exemplar(folder / query.crop)


def answers(
    library: Library, video_id: str, benchmark: Benchmark, shown: Exemplar, config: Config | None = None
) -> list[Answer]:
    return [
        Answer(
            benchmark.shot_at(hit.time) if hit.video_id == video_id else None,
            hit.time,
            hit.box,
            hit.confirmed,
        )
        for hit in library.query(shown, top=TOP, all=True, config=config).hits
    ]


def disk_bytes(folder: Path) -> int:
    """LMDB's file can be sparse, so count blocks where the system has them."""
    stats = [path.stat() for path in folder.rglob("*")]
    return sum(512 * getattr(stat, "st_blocks", stat.st_size // 512) for stat in stats)


def search_section(
    folder: Path,
    benchmark: Benchmark,
    library: Library,
    config: Config,
    indexing_s: float | None,
    say: Say,
    pictures: bool,
) -> Section:
    video_id = library.video(folder / benchmark.video).id
    figures: dict[str, Any] = {}
    if indexing_s:
        figures["index_x_realtime"] = round(benchmark.shots[-1][1] / indexing_s, 1)
    hours = sum(shot.end - shot.start for shot in library.shots()) / 3600
    figures["mb_per_hour"] = round(disk_bytes(library.folders[0]) / 1e6 / hours)
    cuts_s = [shot.start for shot in library.shots(video_id)[1:]]
    figures["cut_f1"] = percent([cut_f1(cuts_s, [start for start, _ in benchmark.shots[1:]])])
    whole = [[name, "-" if value is None else str(value)] for name, value in figures.items()]
    tables = [Table("Library", "cut_f1 is in percent.", ["Figure", "Value"], whole)]

    verdicts: dict[str, list[Verdict]] = {mode: [] for mode in MODES}
    for item, query in benchmark.searches():
        say(f"Searching for {query.image}")
        for mode, own in verdicts.items():
            found = answers(library, video_id, benchmark, exemplar(folder, query, mode), config)
            own.append(judge(found, item, query))
    scores = {mode: ranking_figures(own) for mode, own in verdicts.items()}
    figures |= {f"{name}_{mode}": value for mode in MODES for name, value in scores[mode].items()}
    tables += [
        Table(
            "Search, in percent",
            f"{len(verdicts['crop'])} queries, each as a box in its picture (region) and as a bare crop.",
            ["Figure", *MODES],
            [[name, *(cell(scores[mode][name], 1) for mode in MODES)] for name in scores["crop"]],
        ),
        Table(
            "Average precision of each query, in percent",
            f"Over the first {TOP} hits.",
            ["Object", "Picture", "Shots", *MODES],
            [
                [
                    crop.item.name,
                    crop.query.image,
                    str(len(crop.item.wanted(crop.query))),
                    *(cell(100 * one.average_precision, 0) for one in (region, crop)),
                ]
                for region, crop in zip(*verdicts.values(), strict=True)
            ],
        ),
    ]
    if not pictures:
        return Section("Search", figures, tables)
    worst = sorted(verdicts["crop"], key=lambda verdict: verdict.average_precision)[:WORST_QUERIES]
    with open_source(folder / benchmark.video) as source:
        galleries = [_misses(folder, benchmark, source, one) for one in worst if one.average_precision < 1]
    return Section("Search", figures, tables, galleries=galleries)


def _misses(folder: Path, benchmark: Benchmark, source: Source, verdict: Verdict) -> Gallery:
    """The wrong shots among the first R hits, and the right shots that they keep out."""
    item, wanted = verdict.item, verdict.item.wanted(verdict.query)
    ranks = {answer.shot: rank for rank, answer in enumerate(verdict.ranking, 1)}
    tiles = [(jpeg(load_picture(folder / verdict.query.crop)[0]), f"The query, {verdict.query.crop}")]
    wrong = [one for one in verdict.ranking[: len(wanted)] if one.shot is not None and one.shot not in wanted]
    for answer in wrong[: TILES_A_QUERY // 2]:
        caption = f"Wrong: shot {answer.shot}, ranked {ranks[answer.shot]}" + ", confirmed" * answer.confirmed
        tiles.append((marked(source, answer.time_s, found=[answer.box] if answer.box else []), caption))
    missed = [shot for shot in sorted(wanted) if ranks.get(shot, np.inf) > len(wanted)]
    for shot in missed[: TILES_A_QUERY + 1 - len(tiles)]:
        time_s, found, caption = sum(benchmark.shots[shot]) / 2, [], f"Missed: shot {shot}, not listed"
        if shot in ranks:
            answer = verdict.ranking[ranks[shot] - 1]
            time_s, found = answer.time_s, [answer.box] if answer.box else []
            caption = f"Missed: shot {shot}, ranked {ranks[shot]}"
        tiles.append((marked(source, time_s, item.boxes.get(shot, ()), found), caption))
    return Gallery(f"Misses for {item.name}: average precision {verdict.average_precision:.0%}", tiles)
