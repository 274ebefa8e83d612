"""A small library with a film for each way of playing, the app over it, and a browser."""

import shutil
import socket
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

from keyobj_search.web.app import create_app
from keyobj_search.web.server import Server
from keyobj_search.web.workspace import Workspace

PATIENCE_MS = 30_000
FLAGS = ["--disable-gpu", "--disable-audio-output", "--disable-quic"]


def pytest_collection_modifyitems(items):
    """Headless Chromium itself hangs now and then. A test that fails gets one more try, in a new browser."""
    for item in items:
        if "chromium" in item.fixturenames:
            item.add_marker(pytest.mark.flaky(reruns=1))


@pytest.fixture
def workspace(own_library, tmp_path):
    return Workspace([own_library], tmp_path / "pictures", "cpu")


@pytest.fixture
def client(workspace):
    with TestClient(create_app(workspace), base_url="http://127.0.0.1:8765") as client:
        yield client


@pytest.fixture
def cup(workspace, demo_film):
    """The demo's object, boxed in the middle of its largest appearance, and the shots that show it."""
    video = workspace.library.videos()[0].id
    exemplar = {"video": video, "time": 7.0, "box": list(demo_film.boxes[3])}
    return SimpleNamespace(video=video, exemplar=exemplar, shots=sorted(demo_film.boxes))


@pytest.fixture
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("The page's tests need chromium on PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """Fails its test on any console error, and on any request that leaves this machine."""
    context = chromium.new_context(viewport={"width": 1280, "height": 720})
    page = context.new_page()
    page.set_default_timeout(PATIENCE_MS)
    page.errors = []
    page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
    page.on("pageerror", lambda error: page.errors.append(error.stack))
    local = ("http://127.0.0.1:", "blob:", "file:", "data:")
    page.on("request", lambda request: request.url.startswith(local) or page.errors.append(request.url))
    yield page
    errors = list(page.errors)
    context.close()
    assert errors == []


@pytest.fixture
def serve():
    """Starts a real server on loopback for a workspace, and returns its address."""
    with ExitStack() as stack:

        def start(workspace):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            server = Server(workspace, None)
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return f"http://127.0.0.1:{listener.getsockname()[1]}/"

        yield start


@pytest.fixture
def site(serve, workspace):
    return serve(workspace)
