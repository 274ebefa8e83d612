"""What the accuracy benchmarks share: labelled sets with their libraries, and Markdown tables."""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keyobj_search import Hit, Library, index
from keyobj_search.evaluation.benchmark import Benchmark, LabelledObject, Query, load_benchmark
from keyobj_search.evaluation.scoring import TOP, Answer, Verdict, judge


@dataclass(frozen=True)
class LabelledSet:
    name: str
    folder: Path
    benchmark: Benchmark
    library: Library

    @classmethod
    def indexed(cls, folder: Path, library: Path, config: Any = "default") -> "LabelledSet":
        """The library is made unless it is there."""
        benchmark = load_benchmark(folder)
        if not library.exists():
            index(folder / benchmark.video, library, config=config)
        return cls(folder.resolve().name, folder, benchmark, Library(library))

    @property
    def video_id(self) -> str:
        return self.library.video(self.folder / self.benchmark.video).id

    def hits(self, exemplars: Any, **options: Any) -> tuple[Hit, ...]:
        return self.library.query(exemplars, top=TOP, all=True, first_only=True, **options).hits

    def judge(self, hits: Sequence[Hit], item: LabelledObject, query: Query) -> Verdict:
        own = self.video_id
        shots = [self.benchmark.shot_at(hit.time) if hit.video_id == own else None for hit in hits]
        answers = [
            Answer(shot, hit.time, hit.box, hit.confirmed) for shot, hit in zip(shots, hits, strict=True)
        ]
        return judge(answers, item, query)


def parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="where libraries are kept between runs")
    return parser


def open_sets(options: argparse.Namespace) -> list[LabelledSet]:
    return [LabelledSet.indexed(folder, options.work / folder.resolve().name) for folder in options.sets]


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("\n|", *(f"{cell} |" for cell in heading))
    print("|---" + "|---:" * (len(heading) - 1) + "|")
    for row in rows:
        print("|", *(f"{'' if cell is None else cell} |" for cell in row), flush=True)
