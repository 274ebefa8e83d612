"""A library of small films whose frames show their own numbers, with rates and timecodes as cameras have."""

from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest

from keyobj_search import Hit, Library, index
from keyobj_search.hits import link
from tests.films import scenery, write_film

BITS = 8
BEEP_S = 4.0
AWKWARD = "=cmd|' /C calc'!A0 <b>&amp; [red]é#%"


def numbered(seed, count, size_wh=(160, 96)):
    for number in range(count):
        frame = scenery(seed, size_wh)
        for bit, strip in enumerate(np.array_split(frame[: size_wh[1] // 12], BITS, axis=1)):
            strip[:] = 200 if number >> bit & 1 else 60
        yield frame


def number_on(frame):
    strips = np.array_split(frame[: len(frame) // 16], BITS, axis=1)
    return sum(int(strip.mean() > 130) << bit for bit, strip in enumerate(strips))


def tagged(timecode, reel=None, beep_codec=None, seconds=0):
    def prepare(container, stream):
        stream.metadata["timecode"] = timecode
        if reel:
            stream.metadata["reel_name"] = reel
        if beep_codec:
            sound = container.add_stream(beep_codec, 44100, layout="stereo")
            times = np.arange(44100 * seconds) / 44100
            wave = 0.5 * np.sin(2 * np.pi * 1000 * times) * ((times >= BEEP_S) & (times < BEEP_S + 0.2))
            frame = av.AudioFrame.from_ndarray(np.tile(wave, (2, 1)).astype(np.float32), "fltp", "stereo")
            frame.sample_rate, frame.pts = 44100, 0
            container.mux(sound.encode(frame) + sound.encode())

    return prepare


@pytest.fixture(scope="session")
def shelf(tmp_path_factory, cheap_config):
    folder = tmp_path_factory.mktemp("shelf").resolve()
    (folder / "other").mkdir()
    ntsc, film = Fraction(30000, 1001), Fraction(24000, 1001)

    def upright(container, stream):
        stream.set_display_rotation(90)

    def beeping(container, stream):
        tagged("00:00:00:00", None, "aac", 6)(container, stream)

    paths = SimpleNamespace(
        drop=write_film(
            folder / "take.mov",
            numbered(1, 180),
            ntsc,
            prepare=tagged("00:00:58;00", "A001C003_R1AB", "aac", 6),
        ),
        non_drop=write_film(folder / "other/take.mov", numbered(2, 60), ntsc, prepare=tagged("10:00:00:00")),
        film=write_film(
            folder / f"{AWKWARD.replace('/', '').replace('|', '').replace('<b>', '')}.mp4",
            numbered(3, 72),
            film,
        ),
        phone=write_film(
            folder / "phone.mp4", (np.rot90(f, -1) for f in numbered(4, 25, (96, 160))), prepare=upright
        ),
        broadcast=write_film(folder / "other/phone.ts", numbered(5, 150), prepare=beeping),
        variable=write_film(
            folder / "variable.mkv", numbered(6, 6), times_s=[0, 0.04, 0.08, 0.51, 0.55, 1.0]
        ),
    )
    index(folder, folder / "library", cheap_config, "cpu", workers=0)
    library = Library(folder / "library")

    def hit(path, first, stop, **changes):
        """One that is seen from frame `first` up to frame `stop`, in a shot that is the whole video."""
        video = library.video(path)
        enters, leaves, box = float(first / video.info.fps), float(stop / video.info.fps), (10, 20, 60, 70)
        made = Hit(
            video=str(path), start=0.0, end=video.info.duration_s, time=enters, box=box, score=0.9,
            confirmed=True, link=link(path, enters, leaves, box), enters=enters, leaves=leaves,
            screen_time=leaves - enters, sightings=(), video_id=video.id, offline=False, query_shot=False,
        )  # fmt: skip
        return replace(made, **changes)

    return SimpleNamespace(
        library=library, hit=hit, number_on=number_on, beep_s=BEEP_S, awkward=AWKWARD, **vars(paths)
    )
