import io
import shutil
import socket
import struct
import sys
import wave

import av
import msgspec
import numpy as np
import pytest
from av.stream import Disposition
from PIL import Image

from indexer.errors import VideoError
from indexer.video.sources import content_id, find_videos
from tests.films import scenery, shot, write_film
from tests.indexer.video.reading import CUTS_S, FRAMES, assert_shows, read


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    return write_film(tmp_path_factory.mktemp("film") / "film.ts", FRAMES)


def test_folders_give_their_videos_and_nothing_else(tmp_path):
    videos = ["A.MOV", "b.mp4", "card/b.mp4", "card/deep/00001.MTS"]
    for name in [
        *videos,
        "._b.mp4",
        "b.srt",
        "b.xml",
        "b.jpg",
        "b.wav",
        "b.m4a",
        "GL01.LRV",
        ".Trashes/c.mp4",
    ]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert set(find_videos([tmp_path, tmp_path / "card/../b.mp4"])) == {tmp_path / name for name in videos}
    assert len(find_videos([tmp_path, tmp_path])) == len(videos)
    assert find_videos([tmp_path / "GL01.LRV"]) == [tmp_path / "GL01.LRV"]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "mpg"])
def test_sound_in_a_video_container_is_passed_over(tmp_path, suffix):
    film = write_film(tmp_path / "film.mp4", FRAMES[:5], audio_s=1)
    with av.open(tmp_path / f"memo.{suffix}", "w") as writer:
        stream = writer.add_stream("mp2", 32_000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 32_000), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 32_000, 0
        writer.mux(stream.encode(silence) + stream.encode())
    assert find_videos([tmp_path]) == [film]
    with pytest.raises(VideoError, match="no video track"):
        read(tmp_path / f"memo.{suffix}")


def test_the_id_follows_content_and_shot_list(tmp_path, film):
    copy = shutil.copy(film, tmp_path / "other name.ts")
    assert content_id(copy) == content_id(film)
    (tmp_path / "shots.csv").write_text("start\n0\n2\n")
    assert content_id(copy, tmp_path / "shots.csv") != content_id(film)
    data = bytearray(film.read_bytes())
    data[len(data) // 2] ^= 1
    copy.write_bytes(data)
    assert content_id(copy) != content_id(film)


@pytest.mark.parametrize(
    "name", ["été 東京 #1.ts", "100%d %20.ts", "[red]it's.ts", "-i.ts", "take:1.ts", 'say "hi".ts']
)
def test_odd_names(tmp_path, film, monkeypatch, name):
    if sys.platform == "win32" and set(name) & set(':"'):
        pytest.skip("Windows allows no such name")
    monkeypatch.chdir(tmp_path)
    path = shutil.copy(film, tmp_path / name).relative_to(tmp_path)
    assert read(path).cuts_s == CUTS_S


def test_tags_that_are_not_utf8(tmp_path):
    def tag(container, _):
        container.metadata.update(title="XXXX", reel_name="XXXX", timecode="01:00:00:00")

    path = write_film(tmp_path / "a.mkv", FRAMES, prepare=tag)
    path.write_bytes(path.read_bytes().replace(b"XXXX", "Café".encode("latin-1")))
    assert_shows(path)
    stored = msgspec.msgpack.decode(msgspec.msgpack.encode(read(path).info))
    assert (stored["timecode"], stored["reel"][:3]) == ("01:00:00:00", "Caf")


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_cover_art_is_passed_over(tmp_path, film, suffix):
    path, jpeg = tmp_path / f"a.{suffix}", io.BytesIO()
    Image.fromarray(scenery(9, (600, 600))).save(jpeg, "JPEG")
    with av.open(film) as reader, av.open(path, "w") as writer:
        cover = writer.add_stream("mjpeg")
        cover.codec_context.width = cover.codec_context.height = 600
        cover.codec_context.pix_fmt, cover.disposition = "yuvj420p", Disposition.attached_pic
        stream = writer.add_stream_from_template(reader.streams.video[0])
        art = av.Packet(jpeg.getvalue())
        art.stream, art.pts, art.dts = cover, 0, 0
        writer.mux(art)
        for packet in filter(lambda packet: packet.size, reader.demux()):
            packet.stream = stream
            writer.mux(packet)
    assert_shows(path)


def test_what_is_no_video_is_refused_in_one_line(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("notes\n" * 100)
    (tmp_path / "folder").mkdir()
    Image.fromarray(scenery(1)).save(tmp_path / "photo.jpg")
    with wave.open(str(tmp_path / "sound.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    whole = write_film(tmp_path / "headless.mp4", FRAMES).read_bytes()
    (tmp_path / "headless.mp4").write_bytes(whole[: len(whole) // 2])
    causes = {
        "missing.mp4": "No video at",
        "empty.mp4": "empty",
        "text.mp4": "not a video",
        "photo.jpg": "not a video",
    }
    causes |= {"sound.wav": "not a video", "headless.mp4": "header is damaged", "folder": "no videos"}
    for name, cause in causes.items():
        with pytest.raises(VideoError, match=cause) as caught:
            read(tmp_path / name)
        assert name in str(caught.value) and "\n" not in str(caught.value)


def test_frames_past_the_limit_are_refused(tmp_path):
    path = write_film(tmp_path / "a.avi", shot(1, 2), codec="ffv1")
    data = bytearray(path.read_bytes())
    struct.pack_into("<II", data, data.index(b"strf") + 12, 12_000, 12_000)
    path.write_bytes(data)
    with pytest.raises(VideoError, match="limit of 100 megapixels"):
        read(path)


def test_a_playlist_opens_no_other_file_and_no_url(tmp_path, film):
    shutil.copy(film, tmp_path / "other.ts")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for target in ("other.ts", f"http://127.0.0.1:{server.getsockname()[1]}/other.ts"):
            playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{target}\n#EXT-X-ENDLIST\n"
            for name, text in [
                ("a.mp4", f"ffconcat version 1.0\nfile {target}\n"),
                ("b.mp4", playlist),
                ("c.m3u8", playlist),
            ]:
                (tmp_path / name).write_text(text)
                with pytest.raises(VideoError, match="not a video"):
                    read(tmp_path / name)
        with pytest.raises(BlockingIOError):
            server.accept()
