"""The public API. The command line and the web server are thin callers of it."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from functools import lru_cache, reduce
from operator import add
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from indexer.arrays import Array, Box
from indexer.config import Config, load_config
from indexer.errors import InputError
from indexer.library.records import Video, canonical
from indexer.library.store import Store, open_store
from indexer.library.view import View
from indexer.structure import Level
from keyobj_search import overview, saved
from keyobj_search.hits import Hit, Result
from keyobj_search.overview import KeyObject, Part, Shot, Thumbnail
from keyobj_search.request import EVERYWHERE, Exemplar, Order, PathLike, Picture, Scope, VideoExemplar
from keyobj_search.threads import serial_blas

if TYPE_CHECKING:
    from indexer.library.upkeep import CheckReport

Example: TypeAlias = "Exemplar | VideoExemplar | Hit | saved.SavedObject | Picture"
"""A string that is not the path of a file is the name of a saved object."""
Examples: TypeAlias = "Example | Sequence[Example]"
Paths: TypeAlias = PathLike | Sequence[PathLike]

SUMMARIES_KEPT = 4096
_summarising = threading.Lock()
"""The page asks for many summaries at once, and side by side they only fight for the cores."""


def library_folder(folder: PathLike | None = None) -> Path:
    """The folder given, else $KEYOBJ_LIBRARY, else ./keyobj-library."""
    return Path(folder or os.environ.get("KEYOBJ_LIBRARY") or "keyobj-library").expanduser().resolve()


class Library:
    """One library, or several searched as one. Threads may share it, and it sees videos added later.

    A `video` argument is the path or the id of an indexed video.
    """

    def __init__(self, folders: Paths | None = None) -> None:
        self.folders = list(dict.fromkeys(map(library_folder, listed(folders) or [None])))
        self.stores = [open_store(folder) for folder in self.folders]
        # A video's id is its content, so its summary never goes stale.
        self._summary = lru_cache(SUMMARIES_KEPT)(self._summarise)

    def query(
        self,
        exemplars: Examples,
        box: Box | None = None,
        *,
        mask: Picture | None = None,
        negatives: Examples = (),
        top: int | None = None,
        all: bool = False,
        level: Level = "shot",
        sort: Order = "score",
        scope: Scope = EVERYWHERE,
        first_only: bool = False,
        config: str | Path | Config | None = None,
    ) -> Result:
        """Find one object, given one or more views of it. `all` lists doubtful hits too.

        `box` and `mask` go with a single picture. To mark a hit right or wrong, put it among the
        exemplars or the negatives. Only the `[search]` section of `config` is used.
        """
        from keyobj_search.search import search

        if top is not None and top < 1:
            raise InputError(f"Cannot list {top} hits. Ask for at least 1.")
        if box is not None or mask is not None:
            pictures = listed(exemplars)
            if len(pictures) != 1 or isinstance(pictures[0], Exemplar | VideoExemplar | Hit):
                raise InputError("A box or mask goes with one picture. Give each Exemplar its own.")
            exemplars = Exemplar(pictures[0], box, mask)
        return search(
            self.stores,
            *self._views(exemplars, negatives),
            top=top,
            doubtful=all,
            level=level,
            sort=sort,
            scope=scope,
            first_only=first_only,
            settings=None if config is None else load_config(config).search,
        )

    def object_map(self, exemplar: Example) -> Array:
        """What a search takes to be the object: float (h, w) in 0..1, over the exemplar's box."""
        from keyobj_search.search import object_map

        view = self._views(exemplar, ())[0][0]
        holder = self._holder(view.video) if isinstance(view, VideoExemplar) else None
        return object_map(holder or self.stores[0], view)

    def videos(self) -> list[Video]:
        """In order of path. A video that several of the libraries hold is listed once."""
        found: dict[str, Video] = {}
        for store in reversed(self.stores):
            with store.snapshot() as view:
                found |= {video.id: video for video in view.videos()}
        return sorted(found.values(), key=lambda video: video.path)

    def video(self, video: PathLike) -> Video:
        with self._reading(video) as (_, _, found):
            return found

    def pending(self) -> list[Path]:
        """Videos whose indexing has begun and not ended. Searches do not see them."""
        paths = []
        for store in self.stores:
            with store.snapshot() as view:
                paths += view.pending()
        return paths

    def shots(self, video: PathLike | None = None) -> list[Shot]:
        """The shots of one video, or of all."""
        if video is None:
            return [shot for each in self.videos() for shot in self.shots(each.id)]
        with self._reading(video) as (_, view, found):
            return overview.shots(found, view.outline(found.id))

    def structure(self, video: PathLike) -> list[Part]:
        """The video's scenes, which hold their shots, which hold their subshots."""
        with self._reading(video) as (_, view, found):
            return overview.structure(view.outline(found.id))

    def summary(self, video: PathLike, count: int = 12) -> list[KeyObject]:
        """The key objects that sum up a video, best first."""
        if count < 1:
            raise InputError(f"Cannot sum up a video in {count} objects. Ask for at least 1.")
        return list(self._summary(self.video(video).id, count))

    def key_objects_at(self, video: PathLike, time: float) -> list[KeyObject]:
        """The things to click on in the keyframe nearest a time, most distinct first."""
        with serial_blas, self._reading(video) as (store, view, found):
            return overview.key_objects_at(view, found.id, time, store.config)

    def thumbnail(self, video: PathLike, time: float) -> Thumbnail:
        """The stored picture of the keyframe nearest a time."""
        with self._reading(video) as (_, view, found):
            return overview.thumbnail(view, found.id, time)

    def frame(self, video: PathLike, time: float) -> Array:
        """The RGB frame at a time. While the video is offline, its nearest thumbnail at the same size."""
        found = self.video(video)
        if found.offline:
            return self.thumbnail(found.id, time).as_frame(found.info.size_wh)
        return overview.decode_frame(found.path, time, found.shot_list)

    def remove(self, *videos: PathLike) -> list[Path]:
        """Forget videos, whole or unfinished, wherever they are held. Their files are left alone."""
        from indexer.library import upkeep

        held: dict[Store, list[PathLike]] = {}
        for video in videos:
            holders = []
            for store in self.stores:
                with store.snapshot() as view:
                    holders += [store] if view.find(video) or canonical(video) in view.pending() else []
            if not holders:
                raise _not_indexed(video)
            for store in holders:
                held.setdefault(store, []).append(video)
        return [path for store, own in held.items() for path in upkeep.remove(store.folder, *own)]

    def check(self, repair: bool = False) -> "CheckReport":
        """Verify the libraries, and with `repair` rebuild what is derived."""
        from indexer.library import upkeep

        reports = [upkeep.check(folder, repair) for folder in self.folders]
        return reduce(lambda a, b: upkeep.CheckReport(*map(add, astuple(a), astuple(b))), reports)

    def save_object(self, name: str, exemplars: Examples, negatives: Examples = ()) -> None:
        """Keep an object's views under a name, in the first library, in place of any of that name."""
        key = saved.checked_name(name)
        right, wrong = (tuple(map(self._keep, views)) for views in self._views(exemplars, negatives))
        self.stores[0].put_named(key, saved.SavedObject(right, wrong).to_bytes())

    def saved_objects(self) -> list[str]:
        return sorted({name for store in self.stores for name in store.names()})

    def saved_object(self, name: str) -> saved.SavedObject:
        key = saved.checked_name(name)
        for store in self.stores:
            if data := store.get_named(key):
                return saved.SavedObject.from_bytes(data)
        raise _not_saved(name)

    def delete_object(self, name: str) -> None:
        if not sum(store.delete_named(saved.checked_name(name)) for store in self.stores):
            raise _not_saved(name)

    def _holder(self, video: PathLike) -> Store | None:
        for store in self.stores:
            with store.snapshot() as view:
                if view.find(video):
                    return store
        return None

    @contextmanager
    def _reading(self, video: PathLike) -> Iterator[tuple[Store, View, Video]]:
        for store in self.stores:
            with store.snapshot() as view:
                if found := view.find(video):
                    yield store, view, found
                    return
        raise _not_indexed(video)

    def _summarise(self, video_id: str, count: int) -> list[KeyObject]:
        from keyobj_search.summary import summarise_video

        with _summarising, serial_blas, self._reading(video_id) as (_, view, _):
            return summarise_video(view, video_id, count)

    def _views(
        self, exemplars: Examples, negatives: Examples
    ) -> tuple[list[saved.AnyExemplar], list[saved.AnyExemplar]]:
        """Both arguments as plain exemplars. A saved object brings its own negatives."""
        right: list[saved.AnyExemplar] = []
        wrong: list[saved.AnyExemplar] = []
        for examples, views in ((exemplars, right), (negatives, wrong)):
            for example in listed(examples):
                if isinstance(example, Hit):
                    views.append(VideoExemplar(example.video_id, example.time, example.box))
                elif isinstance(example, Exemplar | VideoExemplar):
                    views.append(example)
                elif isinstance(example, saved.SavedObject) or self._names_saved_object(example):
                    kept = self.saved_object(example) if isinstance(example, str) else example
                    views += map(self._restore, kept.exemplars)
                    wrong += map(self._restore, kept.negatives if views is right else ())
                else:
                    views.append(Exemplar(example))
        if not right:
            raise InputError("Nothing to look for. Give a picture, a frame of a video or a saved object.")
        return right, wrong

    def _names_saved_object(self, word: object) -> bool:
        if not (isinstance(word, str) and saved.plain_name(word) in self.saved_objects()):
            return False
        return not os.path.isfile(word)  # noqa: PTH113 - Path.is_file raises on a name too long for a file

    def _keep(self, view: saved.AnyExemplar) -> saved.SavedView:
        if isinstance(view, Exemplar):
            return saved.keep(view)
        if not self._holder(view.video):
            return saved.keep(
                Exemplar(overview.decode_frame(Path(view.video), view.time), view.box, view.mask)
            )
        frame = Exemplar(self.frame(view.video, view.time), view.box, view.mask)
        return saved.keep(frame, self.video(view.video).id, view.time)

    def _restore(self, view: saved.SavedView) -> saved.AnyExemplar:
        """While its video is indexed, a view is searched just as it was before it was saved."""
        if view.video_id and self._holder(view.video_id):
            return VideoExemplar(view.video_id, view.time, view.video_box, view.mask)
        return Exemplar(view.picture, view.box, view.mask)


def _not_indexed(video: PathLike) -> InputError:
    return InputError(f"{video} is not in the library. `keyobj info` lists the videos that are.")


def _not_saved(name: str) -> InputError:
    return InputError(f"No saved object {name}. `keyobj objects` lists them.")


def listed(items: Any) -> list[Any]:
    if items is None:
        return []
    return list(items) if isinstance(items, list | tuple) else [items]
