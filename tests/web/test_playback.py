"""Every way of playing shows the right frame. Each frame of these films shows its own number."""

import io
import json
import time
from types import SimpleNamespace

import av
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from keyobj_search import Library, index
from keyobj_search.web.workspace import Workspace
from tests.films import scenery, shot, write_film

FPS, SHOT_FRAMES, SIZE_WH, BITS = 25, 30, (320, 192), 7
FILMS = {
    "plain #1 é.mp4": {},
    "delayed.mp4": {"times_s": [0.08 + n / FPS for n in range(3 * SHOT_FRAMES)], "audio_s": 3.7},
    "late.mp4": {"times_s": [5 + n / FPS for n in range(3 * SHOT_FRAMES)]},
    "hevc.mkv": {"codec": "libx265", "audio_s": 3.6},
    "prores.mov": {"codec": "prores", "pix_fmt": "yuv422p10le"},
    "broadcast.mxf": {"codec": "mpeg2video"},
    "unplugged.mp4": {},
}


def numbered(seed):
    frames = [frame.copy() for n in range(3) for frame in shot(seed + n, SHOT_FRAMES, SIZE_WH)]
    for number, frame in enumerate(frames):
        frame[-12:, : 16 * BITS] = np.repeat(255 * (number >> np.arange(BITS) & 1), 16)[:, None]
    return frames


def expect_frame(page, selector, number):
    """Reads the number off the screen."""
    deadline = time.monotonic() + 30
    while True:
        seen = Image.open(io.BytesIO(page.locator(selector).screenshot())).convert("L").resize(SIZE_WH)
        shown = sum((seen.getpixel((16 * bit + 8, SIZE_WH[1] - 6)) > 127) << bit for bit in range(BITS))
        if shown == number or time.monotonic() > deadline:
            break
    assert shown == number


@pytest.fixture(scope="module")
def films(tmp_path_factory, cheap_config):
    folder = tmp_path_factory.mktemp("films").resolve()
    paths = [
        write_film(folder / name, numbered(10 * n), FPS, **how) for n, (name, how) in enumerate(FILMS.items())
    ]
    index(paths, folder / "library", cheap_config, "cpu", workers=0)
    (folder / "unplugged.mp4").unlink()
    ids = {video.path.name: video.id for video in Library(folder / "library").videos()}
    return SimpleNamespace(folder=folder, library=folder / "library", ids=ids)


@pytest.fixture
def workspace(films, tmp_path):
    return Workspace([films.library], tmp_path / "pictures", "cpu")


@pytest.mark.parametrize("name", list(FILMS)[:-1])
def test_a_video_seeks_steps_and_plays_across_cuts(page, site, films, name):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url.split("?")[0].rsplit("/")[-1]))
    page.goto(f"{site}#video={films.ids[name]}&t={53 / FPS}")
    expect_frame(page, "#stage", 53)
    page.keyboard.press("ArrowRight")
    expect_frame(page, "#stage", 54)
    page.keyboard.press("Space")
    expect(page.locator("#clock")).to_have_text("0:00:03.56")
    expect(page.locator("#still")).to_be_hidden()
    expect_frame(page, "#stage", 89)
    assert {"file", "clip"} & set(fetched) == {"file" if name.startswith(("plain", "delayed")) else "clip"}


def test_a_file_that_the_browser_fails_on_is_converted(page, site, films):
    page.route("**/file", lambda route: route.fulfill(body=bytes(4096), content_type="video/mp4"))
    page.goto(f"{site}#video={films.ids['delayed.mp4']}&t=3")
    expect_frame(page, "#stage", 75)
    with page.expect_response("**/clip?*"):
        page.keyboard.press("Space")
    expect_frame(page, "#stage", 89)


def test_a_clip_keeps_its_sound(client, films):
    clip = client.get(f"/api/videos/{films.ids['hevc.mkv']}/clip?start=1.2&end=2.4").content
    with av.open(io.BytesIO(clip)) as container:
        assert [stream.codec_context.name for stream in container.streams] == ["h264", "aac"]
        assert container.streams.video[0].frames == SHOT_FRAMES


def test_an_offline_video_shows_its_keyframes(page, site, films):
    page.goto(f"{site}#video={films.ids['unplugged.mp4']}")
    expect(page.locator("#badge")).to_contain_text("Offline")
    page.keyboard.press("Space")
    expect(page.locator("#clock")).to_have_text("0:00:03.56")
    expect_frame(
        page, "#stage", round(Library(films.library).thumbnail(films.ids["unplugged.mp4"], 3.56).time * FPS)
    )


def test_a_command_line_link_opens_at_its_moment(page, site, films, tmp_path, keyobj):
    Image.fromarray(scenery(1, SIZE_WH)).save(tmp_path / "second shot.png")
    arguments = ["--box", "80,30,240,160", "--library", films.library, "--all", "--json"]
    hit = json.loads(keyobj("query", "second shot.png", *arguments).out)["hits"][0]
    assert hit["video"].endswith("plain #1 é.mp4") and hit["start"] == pytest.approx(1.2)

    page.goto(hit["link"])
    page.wait_for_function("document.querySelector('video').played.length > 0")
    assert page.evaluate("document.querySelector('video').played.start(0)") == pytest.approx(
        hit["time"], abs=0.002
    )

    page.goto(f"{site}#video={films.ids['unplugged.mp4']}")
    expect(page.locator("#badge")).to_contain_text("Offline")
    paste = """(text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text", text);
        dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
    }"""
    page.evaluate(paste, hit["link"])
    expect(page.locator("#found .box")).to_be_visible()
    page.locator("#found").evaluate("(layer) => (layer.hidden = true)")
    expect_frame(page, "#stage", round(hit["time"] * FPS))
