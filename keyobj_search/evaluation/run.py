"""Chooses the parts of an evaluation, and runs them."""

import tempfile
import time
from collections.abc import Collection
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path

from indexer.config import Config, load_config
from indexer.errors import InputError
from indexer.features.fitting import fit_to_footage
from indexer.features.projection import FROM_FOOTAGE, Projection, named_projection
from indexer.library.store import DATA_FILE, open_store
from indexer.pipeline.run import FITTING_FRAMES
from indexer.video.sources import open_source
from keyobj_search.building import index
from keyobj_search.evaluation import groundhog
from keyobj_search.evaluation.benchmark import Benchmark, load_benchmark
from keyobj_search.evaluation.findings import Findings, Say, Section
from keyobj_search.evaluation.groundhog_data import find_layout
from keyobj_search.evaluation.pools import MIN_KEYFRAMES, labelled_shots, make_pools
from keyobj_search.evaluation.protocol import selection_section
from keyobj_search.evaluation.sampling import make_cases, sampler_section
from keyobj_search.evaluation.searching import search_section
from keyobj_search.evaluation.synthetic import synthetic_section
from keyobj_search.library import Library

GROUNDHOG_DAY, SYNTHETIC = "groundhog-day", "synthetic"
NEEDS = {
    "search": "a query that has another shot to find",
    "selection": f"a track in a shot of at least {MIN_KEYFRAMES} keyframes",
    "sampler": "a track over more than one keyframe of a shot",
}


def run(
    target: str,
    config: str | None = None,
    library: Path | None = None,
    data: Path | None = None,
    parts: Collection[str] = (),
    pictures: bool = False,
    say: Say = lambda _: None,
    warn: Say = lambda _: None,
) -> Findings:
    """`target` is a benchmark's folder or the name of an experiment. No `parts` means all that it allows."""
    if (target == GROUNDHOG_DAY) != (data is not None):
        raise InputError(
            f"{GROUNDHOG_DAY} and --data go together: keyobj evaluate {GROUNDHOG_DAY} --data DIR."
        )
    if target in (GROUNDHOG_DAY, SYNTHETIC) and (library or parts):
        raise InputError(f"{target} takes neither --library nor --only. Leave them out.")
    if target == SYNTHETIC:
        return Findings("The synthetic experiment of Meng et al.", [], [synthetic_section()])
    if data is not None:
        return _groundhog_day(data, config or "paper", pictures, say, warn)
    folder, benchmark = Path(target), load_benchmark(Path(target))
    store = open_store(library) if library and (library / DATA_FILE).exists() else None
    settings = store.config if store and not config else load_config(config or "default")
    if store:
        store.refuse_other(store.config.differences(settings), "this config")
    trial = Trial(folder, benchmark, settings, library, None, pictures, say)
    possible = {
        "search": bool(benchmark.searches()),
        "selection": bool(trial.long_shots),
        "sampler": any(shot.followed() for shot in trial.shots),
        SYNTHETIC: bool(trial.long_shots or parts),
    }
    chosen = [part for part in possible if (part in parts if parts else possible[part])] or ["search"]
    for part in chosen:
        if not possible[part]:
            raise InputError(f"{folder} has nothing to measure for `{part}`. Label {NEEDS[part]}.")
    steps = {"search": trial.search, "selection": trial.selection, "sampler": trial.sampler}
    name = config or ("the library's" if store else "default")
    notes = [f"Labels: {benchmark.labels}. Config: {name}."]
    return Findings(
        f"keyobj on {folder.resolve().name}", notes, [steps.get(part, synthetic_section)() for part in chosen]
    )


class Trial:
    """One benchmark under one config."""

    def __init__(
        self,
        folder: Path,
        benchmark: Benchmark,
        config: Config,
        library: Path | None,
        shot_list: Path | None,
        pictures: bool,
        say: Say,
    ) -> None:
        self._folder, self._benchmark, self._config = folder, benchmark, config
        self._library, self._pictures, self._say = library, pictures, say
        self._video = folder / benchmark.video
        self._open = partial(open_source, self._video, shot_list)
        with self._open() as source:
            self.shots = labelled_shots(benchmark, source)
        self.long_shots = [shot for shot in self.shots if len(shot.times_s) >= MIN_KEYFRAMES]

    @cached_property
    def _projection(self) -> Projection:
        if self._library and (self._library / DATA_FILE).exists():
            return open_store(self._library).projection
        if self._config.features.projection != FROM_FOOTAGE:
            return named_projection(self._config.features)
        self._say("Fitting the PCA to the footage")
        return fit_to_footage([self._video], self._config, FITTING_FRAMES)

    def search(self) -> Section:
        with ExitStack() as cleanup:
            place = self._library or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            indexing_s = None
            if not (place / DATA_FILE).exists():
                began = time.perf_counter()
                index(
                    self._video,
                    place,
                    self._config,
                    progress=lambda now: self._say(f"Indexing: {now.done_s / max(now.total_s, 1e-9):.0%}"),
                )
                indexing_s = time.perf_counter() - began
            library = Library(place)
            if not self._library:
                cleanup.callback(library.stores[0].environment.close)  # Windows cannot delete an open file.
            return search_section(
                self._folder, self._benchmark, library, self._config, indexing_s, self._say, self._pictures
            )

    def selection(self) -> Section:
        pools = make_pools(self._open, self.long_shots, self._config, self._projection, self._say)
        return selection_section(
            pools, self._config.selection, self._say, self._open if self._pictures else None
        )

    def sampler(self) -> Section:
        by_patches = self._config.features.pooling == "patches"
        projection = self._projection if by_patches else None
        cases = make_cases(self._open, self.shots, self._config, projection, self._say)
        return sampler_section(cases, self._config.search, self._say, self._open if self._pictures else None)


def _groundhog_day(data: Path, config: str, pictures: bool, say: Say, warn: Say) -> Findings:
    settings, layout = load_config(config), find_layout(data)
    benchmark, differences = groundhog.survey(layout, settings, say)
    trial = Trial(Path(), benchmark, settings, None, layout.shot_list, pictures, say)
    if not trial.long_shots:
        raise InputError(
            f"No labelled shot has {MIN_KEYFRAMES} keyframes, the least that the paper uses. "
            f"Check the shot list and {layout.labels.name}."
        )
    differences += groundhog.object_differences(benchmark, trial.long_shots)
    if differences:  # Now, while the user can still stop a run that takes hours.
        warn(f"This data differs from the paper's. {' '.join(differences)}")
    selection = trial.selection()
    comparison = groundhog.beside_the_paper(selection.figures["selection"], differences)
    verdict = (
        "It differs from the paper's data:" if differences else "Its counts are those of the paper's data."
    )
    notes = [f"Config: {config}. {verdict}", *differences]
    return Findings(f"keyobj on the footage in {data.resolve().name}", notes, [comparison, selection])
