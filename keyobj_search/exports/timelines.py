"""OpenTimelineIO, CMX 3600 and Final Cut 7 XML: the events end to end, with their sound.

OpenTimelineIO's adapters read the last two in the tests, and do not write them: its EDL has no audio and no
FCM line, and its XML no frame size and no link from picture to sound.
"""

from pathlib import Path

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from keyobj_search.exports.events import Edit, Event
from keyobj_search.exports.markup import render
from keyobj_search.text import printable

CMX_EVENTS = 999
CMX_TITLE = 70
CMX_TRACKS = ("V", "B", "AA/V")
"""For no sound, one channel, and more."""


def write_otio(edit: Edit, path: Path) -> None:
    start = RationalTime(edit.start, float(edit.timebase.fps))
    timeline = otio.schema.Timeline(printable(edit.title), global_start_time=start)
    timeline.tracks.append(otio.schema.Track("V1", [_clip(event) for event in edit.events]))
    if any(event.reel.info.has_audio for event in edit.events):
        sound = [
            _clip(event) if event.reel.info.has_audio else otio.schema.Gap(duration=_clip(event).duration())
            for event in edit.events
        ]
        timeline.tracks.append(otio.schema.Track("A1", sound, kind=otio.schema.TrackKind.Audio))
    path.write_text(timeline.to_json_string(), encoding="utf-8")


def edl_part(event: Event) -> str:
    """An EDL has one frame rate, and three digits for an event's number."""
    part = (event.number - 1) // CMX_EVENTS
    return f"{float(event.reel.timebase.fps):.5g}fps" + (f"-{part + 1}" if part else "")


def write_edl(edit: Edit, path: Path) -> None:
    lines, drop = (
        [f"TITLE: {printable(edit.title)[:CMX_TITLE]}", _fcm(edit.timebase.drop)],
        edit.timebase.drop,
    )
    for number, (event, start, stop) in enumerate(edit.placed, 1):
        reel = event.reel
        lines.append("")
        if reel.timebase.drop != drop:
            lines.append(_fcm(drop := reel.timebase.drop))
        source = f"{reel.timecode(event.first)} {reel.timecode(event.stop)}"
        record = f"{edit.timebase.label(edit.start + start)} {edit.timebase.label(edit.start + stop)}"
        tracks = CMX_TRACKS[min(reel.info.audio_channels, 2)]
        lines += [
            f"{number:03d}  {reel.short_name:8} {tracks:5} C        {source} {record}",
            f"* FROM CLIP NAME: {printable(reel.path.name)}",
            f"* FROM CLIP: {printable(reel.path)}",
        ]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\r\n")


def write_xml(edit: Edit, path: Path) -> None:
    files: dict[Path, int] = {}
    for event in edit.events:
        files.setdefault(event.reel.path, event.number)
    channels = max((event.reel.info.audio_channels for event in edit.events), default=0)
    render("final_cut.xml", edit, path, files=files, channels=channels)


def _fcm(drop: bool) -> str:
    return "FCM: DROP FRAME" if drop else "FCM: NON-DROP FRAME"


def _clip(event: Event) -> otio.schema.Clip:
    reel, hit = event.reel, event.hit

    def frames(first: int, stop: int) -> TimeRange:
        fps = float(reel.timebase.fps)
        return TimeRange(RationalTime(reel.start + first, fps), RationalTime(stop - first, fps))

    clip = otio.schema.Clip(
        printable(reel.path.name),
        otio.schema.ExternalReference(reel.path.as_uri(), frames(0, reel.frames)),
        frames(event.first, event.stop),
        {
            "cmx_3600": {"reel": reel.short_name},
            "keyobj": {
                "reel": reel.name,
                "score": float(hit.score),
                "box": list(map(int, hit.box)),
                "link": hit.link,
            },
        },
    )
    if event.first <= (best := reel.timebase.frames(hit.time)) < event.stop:
        clip.markers.append(otio.schema.Marker(f"Best sighting ({hit.score:.0%})", frames(best, best)))
    return clip
