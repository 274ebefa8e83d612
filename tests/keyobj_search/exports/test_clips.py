import shutil

import av
import numpy as np
import pytest

from indexer.errors import InputError
from keyobj_search import export
from keyobj_search.exports.clips import transcode
from tests.films import scenery


def frames_of(path):
    with av.open(path) as film:
        return [frame.to_ndarray(format="rgb24") for frame in film.decode(video=0)]


def sound_of(path):
    """When the beep begins, and how long the sound lasts."""
    with av.open(path) as film:
        frames = list(film.decode(audio=0))
    wave = np.hstack([frame.to_ndarray()[0] for frame in frames])
    return frames[0].time + np.argmax(np.abs(wave) > 0.25) / 48000, len(wave) / 48000


def test_a_supercut_holds_exactly_the_frames_asked_for_with_their_sound(shelf, tmp_path):
    hits = [shelf.hit(shelf.drop, 59, 62), shelf.hit(shelf.non_drop, 0, 30), shelf.hit(shelf.drop, 110, 135)]
    (path,) = export(shelf.library, hits, tmp_path / "cut.mp4")
    assert list(map(shelf.number_on, frames_of(path))) == [59, 60, 61, *range(30), *range(110, 135)]
    beep_s, length_s = sound_of(path)
    assert beep_s == pytest.approx(shelf.beep_s + (33 - 110) * 1001 / 30000, abs=0.003)
    assert length_s == pytest.approx(58 * 1001 / 30000, abs=0.03)


def test_clips_keep_their_own_size_and_rate(shelf, tmp_path):
    hits = [shelf.hit(shelf.phone, 3, 6), shelf.hit(shelf.film, 70, 72)]
    paths = export(shelf.library, hits, tmp_path / "cut.mp4", separate_clips=True)
    assert [path.name for path in paths] == ["cut-001.mp4", "cut-002.mp4"]
    upright, wide = map(frames_of, paths)
    assert (upright[0].shape, list(map(shelf.number_on, upright))) == ((160, 96, 3), [3, 4, 5])
    assert (wide[0].shape, list(map(shelf.number_on, wide))) == ((96, 160, 3), [70, 71])


def test_a_supercut_puts_bars_beside_another_shape(shelf, tmp_path):
    hits = [shelf.hit(shelf.broadcast, 0, 2), shelf.hit(shelf.phone, 7, 8), shelf.hit(shelf.broadcast, 9, 10)]
    frame = frames_of(*export(shelf.library, hits, tmp_path / "cut.mp4"))[2]
    assert frame[:, :48].max() < 10 and shelf.number_on(frame[:, 51:109]) == 7


def test_a_variable_rate_cut_shows_no_frame_of_the_next_shot_or_the_last(shelf, tmp_path):
    hit = shelf.hit(shelf.variable, 0, 1, start=0.51, end=1.0)
    (path,) = export(shelf.library, [hit], tmp_path / "cut.mp4", whole_shot=True)
    assert set(map(shelf.number_on, frames_of(path))) == {3, 4}


def test_transcoding_a_transport_stream_for_a_browser(shelf, tmp_path):
    transcode(shelf.broadcast, 3.6, 99, path := tmp_path / "play.mp4", longest_px=128)
    with av.open(path) as film:
        assert [stream.codec_context.name for stream in film.streams] == ["h264", "aac"]
    frames = frames_of(path)
    assert list(map(shelf.number_on, frames)) == list(range(90, 150))
    # This encoder's priming, which a transport stream cannot hide, makes the sound 1024 samples late at most.
    assert sound_of(path)[0] == pytest.approx(shelf.beep_s - 3.6, abs=0.025)
    assert frames[0].shape == (76, 128, 3)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


def test_colours_survive(shelf, tmp_path):
    transcode(shelf.broadcast, 0, 0.04, path := tmp_path / "play.mp4")
    error = frames_of(path)[0][16:].astype(int) - scenery(5)[16:]
    assert np.median(np.abs(error), axis=(0, 1)).max() <= 4


def test_only_keyobjs_own_cuts_are_replaced(shelf, tmp_path):
    hits, before = [shelf.hit(shelf.film, 0, 2)], shelf.phone.read_bytes()
    for source in (shelf.phone, shutil.copy(shelf.phone, tmp_path / "not indexed.mp4")):
        with pytest.raises(InputError, match="Choose another name"):
            export(shelf.library, hits, source)
        assert source.read_bytes() == before
    export(shelf.library, hits, tmp_path / "cut.mp4")
    assert len(frames_of(*export(shelf.library, hits * 2, tmp_path / "cut.mp4"))) == 4
