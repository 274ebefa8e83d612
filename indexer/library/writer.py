"""The one writer of a library. Each change is one transaction, so a kill leaves it done or undone."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate

from msgspec.structs import replace

from indexer.errors import VideoError
from indexer.library import records, segments
from indexer.library.blobs import delete_under, under
from indexer.library.catalogue import key_objects
from indexer.library.environment import Transaction, unusable
from indexer.library.records import Location, Pending, State, StoredOutline, Video, pack, unpack
from indexer.library.store import Store
from indexer.library.stretches import assemble_outline, put_stretch, read_head
from indexer.summarise import StretchSummary
from indexer.video.model import Span, VideoInfo


class Writer:
    """Use under the writer's lock. It keeps the lists of videos in memory, so a change costs the same
    however many there are."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._reload()

    def stage(
        self,
        id: str,
        location: Location,
        info: VideoInfo,
        spans: Sequence[Span],
        summaries: dict[int, StretchSummary],
    ) -> Video | None:
        """Store some stretches, by number. With a video's last ones, it is published and returned."""
        spans = tuple((float(start_s), float(end_s)) for start_s, end_s in spans)
        if id in self.begun and self.begun[id].spans != spans:
            self.discard(id)
        staged = self.staged.get(id, set()) | summaries.keys()

        def change(transaction: Transaction) -> Pending | Video:
            serial = self.begun[id].serial if id in self.begun else _advance(transaction, serials=1)
            pending = Pending(id, serial, location, info, spans)
            for stretch, summary in summaries.items():
                put_stretch(transaction, serial, stretch, summary)
            if len(staged) == len(spans):
                return self._publish(transaction, pending)
            if pending != self.begun.get(id):
                transaction.put(records.PENDING + id.encode(), pack(pending))
            return pending

        try:
            result = self.store.environment.write(change)
        except VideoError:
            self.discard(id)
            raise
        if isinstance(result, Pending):
            self.begun[id], self.staged[id] = result, staged
            return None
        if location.raw_path in self.owners or self._begun_at({location.raw_path}, but=id):
            self._reload()
            self.maintain()
            return result
        self.begun.pop(id, None)
        self.staged.pop(id, None)
        self.videos[id], self.owners[location.raw_path] = result, id
        self._tail_rows += result.key_objects
        if self._tail_rows >= segments.TAIL_LIMIT:
            self.maintain()
        return result

    def stored_stretches(self) -> dict[tuple[str, tuple[Span, ...]], set[int]]:
        """Of each begun video, by its id and its stretches' spans."""
        return {(id, video.spans): set(self.staged[id]) for id, video in self.begun.items()}

    def link(self, found: Sequence[tuple[str, Location]]) -> None:
        """Record where published videos have been seen. All at once, so that two may swap names."""
        paths = {location.raw_path for _, location in found}
        seen: dict[str, list[Location]] = {}
        for id, location in found:
            seen.setdefault(id, []).append(location)

        def change(transaction: Transaction) -> None:
            self._vacate(transaction, paths, but=set(seen))
            for id, locations in seen.items():
                video = self.videos[id]
                order = {copy.raw_path: place for place, copy in enumerate(video.locations)}
                moved = any(copy.raw_path not in order for copy in locations)
                kept = [copy for copy in video.locations if copy.raw_path not in paths]
                kept = [copy for copy in kept if copy.online or not moved]
                copies = sorted(kept + locations, key=lambda copy: order.get(copy.raw_path, len(order)))
                _put_video(transaction, replace(video, locations=tuple(copies)))

        self._apply(change)

    def remove(self, ids: Sequence[str]) -> None:
        """Published videos or begun ones."""
        self._apply(lambda transaction: self._drop(transaction, set(ids)))

    def discard(self, id: str) -> None:
        if id in self.begun:
            self.remove([id])

    def maintain(self) -> None:
        """Seal and merge segments as needed, write the files that are missing, and delete stale ones."""
        folder = self.store.folder
        with self.store.snapshot() as view:
            before = view.catalogue.segments
            groups = segments.regroup(list(before.values()), view.catalogue.tail)
            after = {segments.segment_name(videos): videos for videos in groups}
            files = {name: segments.segment_file(folder, name) for name in after}
            try:
                for name, file in files.items():
                    if not file.exists():
                        segments.save(segments.build(view.transaction, after[name]), file)
            except OSError as error:
                raise unusable(folder, "write to", error) from None
            self._tail_rows = view.catalogue.rows - sum(map(key_objects, groups))

        def change(transaction: Transaction) -> None:
            delete_under(transaction, records.SEGMENTS)
            for videos in groups:
                _put_segment(transaction, videos)
            _advance(transaction)

        if after.keys() != before.keys():
            self.store.environment.write(change)
        for pattern in (".faiss", ".*.draft"):
            for file in set(folder.glob("[0-9a-f]" * 16 + pattern)) - set(files.values()):
                with suppress(OSError):  # Windows keeps a file that a query has open. The next run gets it.
                    file.unlink()

    def rebuild_outline(self, id: str) -> None:
        def change(transaction: Transaction) -> None:
            video = self.videos[id]
            heads = [read_head(transaction, video.serial, stretch) for stretch in range(video.stretches)]
            _put_outline(transaction, video.serial, heads, video.info)

        self._apply(change)

    def _apply(self, change: Callable[[Transaction], None]) -> None:
        def whole(transaction: Transaction) -> None:
            change(transaction)
            _advance(transaction)

        self.store.environment.write(whole)
        self._reload()

    def _reload(self) -> None:
        with self.store.snapshot() as view:
            self.videos = dict(view.catalogue.videos)
            self.owners = {path: video.id for path, video in view.catalogue.by_path.items()}
            self.begun = {video.id: video for video in view.begun()}
            self.staged = {id: view.staged(video) for id, video in self.begun.items()}
            self._tail_rows = key_objects(view.catalogue.tail)

    def _publish(self, transaction: Transaction, pending: Pending) -> Video:
        heads = [read_head(transaction, pending.serial, stretch) for stretch in range(len(pending.spans))]
        if not any(head.times_s for head in heads):
            raise VideoError(f"No frame of {pending.location.path} can be read. Check that it plays.")
        _put_outline(transaction, pending.serial, heads, pending.info)
        video = Video(
            pending.id,
            pending.serial,
            (pending.location,),
            pending.info,
            _joined([gap for head in heads for gap in head.gaps]),
            (0, *accumulate(len(head.times_s) for head in heads)),
            (0, *accumulate(head.key_objects for head in heads)),
            records.digest(pack([pending.id, heads])),
        )
        self._vacate(transaction, {pending.location.raw_path}, but={pending.id})
        transaction.delete(records.PENDING + pending.id.encode())
        _put_video(transaction, video)
        _advance(transaction)
        return video

    def _begun_at(self, paths: set[bytes], but: str = "") -> set[str]:
        return {id for id, video in self.begun.items() if video.location.raw_path in paths and id != but}

    def _vacate(self, transaction: Transaction, paths: set[bytes], but: set[str]) -> None:
        """These paths now hold other content. A video that was nowhere else is dropped."""
        gone = self._begun_at(paths) - but
        for id in {self.owners[path] for path in paths if path in self.owners} - but:
            video = self.videos[id]
            if copies := tuple(copy for copy in video.locations if copy.raw_path not in paths):
                _put_video(transaction, replace(video, locations=copies))
            else:
                gone.add(id)
        if gone:
            self._drop(transaction, gone)

    def _drop(self, transaction: Transaction, ids: set[str]) -> None:
        for id in ids:
            delete_under(transaction, records.data_key((self.videos.get(id) or self.begun[id]).serial))
            transaction.delete(records.VIDEOS + id.encode())
            transaction.delete(records.PENDING + id.encode())
        # A shortened list has a new name, so its file is missing until `maintain` or a query makes it.
        for name, value in list(under(transaction, records.SEGMENTS)):
            if ids.intersection(members := unpack(value, list[str])):
                transaction.delete(records.SEGMENTS + name)
                left = [self.videos[id] for id in members if id not in ids]
                if key_objects(left):
                    _put_segment(transaction, left)


def _advance(transaction: Transaction, serials: int = 0) -> int:
    """Take a serial number, or else tell readers that the videos or segments have changed."""
    state = unpack(transaction.get(records.STATE), State)
    transaction.put(records.STATE, pack(State(state.generation + (not serials), state.next_serial + serials)))
    return state.next_serial


def _put_video(transaction: Transaction, video: Video) -> None:
    transaction.put(records.VIDEOS + video.id.encode(), pack(video))


def _put_segment(transaction: Transaction, videos: list[Video]) -> None:
    name = segments.segment_name(videos)
    transaction.put(records.SEGMENTS + name.encode(), pack([video.id for video in videos]))


def _put_outline(transaction: Transaction, serial: int, heads: list[records.Head], info: VideoInfo) -> None:
    outline = assemble_outline(transaction, serial, heads, info.duration_s)
    transaction.put(records.data_key(serial), pack(StoredOutline.of(outline)))


def _joined(gaps: list[Span]) -> tuple[Span, ...]:
    """A gap that runs through several stretches is one gap."""
    joined: list[Span] = []
    for start_s, end_s in gaps:
        if joined and start_s <= joined[-1][1]:
            start_s = joined.pop()[0]
        joined.append((start_s, end_s))
    return tuple(joined)
