import threading

import pytest
from PIL import Image
from playwright.sync_api import expect

from keyobj_search.web import indexing
from keyobj_search.web.workspace import Workspace
from tests.films import shot, write_film

NAME = "<b>take & 1.mp4"


@pytest.fixture
def release(monkeypatch):
    """Indexing waits until this is set."""
    release, real = threading.Event(), indexing.index

    def held(*arguments, **options):
        release.wait()
        return real(*arguments, **options, workers=0)

    monkeypatch.setattr(indexing, "index", held)
    yield release
    release.set()


def wait(workspace):
    workspace.indexing._thread.join()
    return workspace.indexing.state()


def test_footage_is_added_to_a_library_that_does_not_exist_yet(page, serve, tmp_path):
    (footage := tmp_path / "shoot" / "day 1").mkdir(parents=True)
    write_film(footage / NAME, shot(1, 10))
    (footage / "broken.mov").write_text("no video")
    page.goto(serve(Workspace([tmp_path / "new"], tmp_path / "pictures", "cpu")))
    page.get_by_role("button", name="Choose a folder").click()
    page.get_by_label("A folder or a video").fill(str(tmp_path / "shoot"))
    page.get_by_role("button", name="day 1").click()
    expect(page.get_by_label("A folder or a video")).to_have_value(str(footage))
    assert not (tmp_path / "new").exists()
    page.get_by_role("button", name="Index", exact=True).click()
    expect(page.locator("#job-report progress")).to_be_visible()
    expect(page.locator("#job-report")).to_contain_text("Added 1 video, 1 skipped")
    expect(page.locator("#job-report .failed")).to_contain_text("broken.mov")
    page.get_by_role("button", name="Close").click()
    expect(page.locator(".video h3")).to_have_text(NAME)


def test_no_match_says_what_is_not_indexed_yet(page, site, workspace, tmp_path, release):
    film = write_film(tmp_path / NAME, shot(2, 10))
    workspace.indexing.start(film)
    picture = tmp_path / "shapes.png"
    Image.fromarray(shot(2, 1)[0]).save(picture)
    page.goto(site)
    expect(page.locator("#job")).to_be_visible()
    page.locator("#picture-file").set_input_files(picture)
    expect(page.locator("#results .state")).to_contain_text(
        f"Searched 1 video, 12 s in all. Not indexed yet: {NAME}"
    )
    release.set()
    expect(page.locator(".hit").first).to_contain_text(NAME)


def test_indexing_is_stopped_refused_meanwhile_and_resumed(client, workspace, tmp_path, release):
    body = {"path": str(write_film(tmp_path / "new.mp4", shot(3, 10)))}
    assert client.post("/api/index", json=body).json()["state"] == "running"
    assert "being indexed" in client.post("/api/index", json=body).json()["detail"]
    client.delete("/api/index")
    release.set()
    assert wait(workspace).state == "stopped"
    assert client.get("/api/library").json()["pending"] == [body["path"]]
    client.post("/api/index", json=body)
    assert wait(workspace).added == 1
    contents = client.get("/api/library").json()
    assert (len(contents["videos"]), contents["pending"]) == (2, [])
