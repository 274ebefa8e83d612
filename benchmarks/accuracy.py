"""What each part of the search, and each way of asking, is worth. All queries are bare crops.

    python -m benchmarks.accuracy FILM_SET OTHER_SET... --work FOLDER [--parts stages mixing altered feedback]

For mixing, each other set joins the first set's library, and the first set joins the second's.
"""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
from PIL import Image, ImageOps

from benchmarks.labelled import LabelledSet, open_sets, parser, print_table
from indexer.config import Config, load_config
from keyobj_search import Exemplar, Library, Scope
from keyobj_search.evaluation.scoring import percent
from keyobj_search.retrieval.shortlist import Shortlist
from keyobj_search.search import templates_of

MARKED = 10
SHORTLIST_SHARE = 0.1
Rows = Iterator[list[object]]


def recompressed(picture: Image.Image) -> bytes:
    picture.save(buffer := io.BytesIO(), "JPEG", quality=15)
    return buffer.getvalue()


ALTERATIONS: dict[str, Callable[[Image.Image], object]] = {
    "Mirrored": ImageOps.mirror,
    "Half the size": lambda picture: ImageOps.scale(picture, 0.5),
    "JPEG at quality 15": recompressed,
    "Black and white": ImageOps.grayscale,
}


def changed(section: str, **settings: object) -> Config:
    config = load_config("default")
    return msgspec.structs.replace(
        config, **{section: msgspec.structs.replace(getattr(config, section), **settings)}
    )


def mean_ap(
    own: LabelledSet, alter: Callable[[Image.Image], object] = lambda same: same, **options: object
) -> float | None:
    def precision(item, query) -> float:  # noqa: ANN001
        hits = own.hits(Exemplar(alter(Image.open(own.folder / query.crop))), **options)
        return own.judge(hits, item, query).average_precision

    return percent(precision(*search) for search in own.benchmark.searches())


def mixed(sets: Sequence[LabelledSet]) -> list[LabelledSet]:
    partners = [sets[1], *[sets[0]] * (len(sets) - 1)]
    pairs = zip(sets, partners, strict=True)
    return [
        replace(own, library=Library(own.library.folders + other.library.folders)) for own, other in pairs
    ]


def first_stage_recall(own: LabelledSet) -> float | None:
    """The share of an object's shots among the first tenth of all shots that FAISS gives."""
    count, recalls, video_id = round(SHORTLIST_SHARE * len(own.library.shots())), [], own.video_id
    first, second = own.library.stores
    with first.snapshot() as one, second.snapshot() as other:
        for item, query in own.benchmark.searches():
            template = templates_of(first, [one], [Exemplar(own.folder / query.crop)], [])[0][0]
            subshots = Shortlist([one, other], template.vectors, Scope()).take(10 * count)
            shots = list(dict.fromkeys((frames[0].video_id, frames[0].shot) for frames in subshots))[:count]
            frames = [frames[0] for frames in subshots if (frames[0].video_id, frames[0].shot) in shots]
            found = {
                own.benchmark.shot_at(frame.stored.time_s) for frame in frames if frame.video_id == video_id
            }
            recalls.append(len(found & item.wanted(query)) / len(item.wanted(query)))
    return percent(recalls)


def mixing(sets: list[LabelledSet], work: Path) -> Rows:
    yield ["mAP alone", *map(mean_ap, sets)]
    yield ["mAP mixed", *map(mean_ap, mixed(sets))]


def stages(sets: list[LabelledSet], work: Path) -> Rows:
    config = changed("selection", method="random")
    at_random = [LabelledSet.indexed(own.folder, work / f"{own.name}-random", config) for own in sets]
    yield ["First-stage recall, mixed", *map(first_stage_recall, mixed(sets))]
    yield ["the same with random key objects", *map(first_stage_recall, mixed(at_random))]
    yield ["mAP mixed, with random key objects", *map(mean_ap, mixed(at_random))]
    uniform = changed("search", importance="uniform")
    verdicts = [
        [
            own.judge(own.hits(own.folder / query.crop, config=uniform), item, query)
            for item, query in own.benchmark.searches()
        ]
        for own in sets
    ]
    yield ["mAP with uniform sampling", *(percent(one.average_precision for one in own) for own in verdicts)]
    yield [
        "box accuracy with it",
        *(percent(box for one in own for box in one.boxes_right) for own in verdicts),
    ]


def altered(sets: list[LabelledSet], work: Path) -> Rows:
    for name, alter in ALTERATIONS.items():
        yield [name, *(mean_ap(own, alter) for own in sets)]


def feedback(sets: list[LabelledSet], work: Path) -> Rows:
    """Each comparison leaves out the shots that the user has shown or marked, on both sides."""
    columns = []
    for own in sets:
        results: dict[str, list[float]] = {
            name: [] for name in ("One exemplar", "Two", "Before marks", "After")
        }
        for item, query in own.benchmark.searches():
            crop = Exemplar(own.folder / query.crop)
            hits, shot_at = own.hits(crop), own.benchmark.shot_at
            runs = []
            for other in [other for other in item.queries if other is not query][:1]:
                both = own.hits([crop, Exemplar(own.folder / other.crop)])
                runs += [("One exemplar", hits, [other.shot]), ("Two", both, [other.shot])]
            marked = [hit for hit in hits if shot_at(hit.time) not in [*item.ignore, query.shot]][:MARKED]
            right = [hit for hit in marked if shot_at(hit.time) in item.shots]
            again = own.hits([crop, *right], negatives=[hit for hit in marked if hit not in right])
            seen = [shot_at(hit.time) for hit in marked]
            for name, found, known in [*runs, ("Before marks", hits, seen), ("After", again, seen)]:
                rest = msgspec.structs.replace(item, ignore=[*item.ignore, *known])
                results[name] += (
                    [own.judge(found, rest, query).average_precision] if rest.wanted(query) else []
                )
        columns.append(results)
    for name in columns[0]:
        yield [name, *(percent(column[name]) for column in columns)]


PARTS = {part.__name__: part for part in (mixing, stages, altered, feedback)}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    options = arguments.parse_args()
    sets = open_sets(options)
    for part in options.parts:
        print_table([part, *(own.name for own in sets)], PARTS[part](sets, options.work))


if __name__ == "__main__":
    main()
