"""Requests here go straight into the app. No socket is opened, whatever host they name."""

import pytest
from fastapi.testclient import TestClient

from indexer.errors import InputError
from keyobj_search.web.app import MAX_JSON_BYTES, create_app
from keyobj_search.web.routes.pictures import MAX_UPLOAD_BYTES
from keyobj_search.web.server import token_for
from keyobj_search.web.workspace import Workspace

TOKEN = "a-token-for-this-test"


@pytest.fixture
def workspace(tmp_path):
    return Workspace([tmp_path / "library"], tmp_path / "pictures")


@pytest.fixture
def locked(workspace):
    with TestClient(create_app(workspace, TOKEN), base_url="http://studio.test:8765") as client:
        yield client


@pytest.mark.parametrize("host", ["127.0.0.1:8765", "localhost:9000", "LOCALHOST", "[::1]:8765"])
def test_loopback_names_are_served(client, host):
    assert client.get("/api/library", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


@pytest.mark.parametrize(
    "host", ["site.test", "localhost.site.test", "127.0.0.1.site.test", "a@localhost", "", "["]
)
@pytest.mark.parametrize("path", ["/", "/api/library"])
def test_other_names_are_refused(client, host, path):
    assert client.get(path, headers={"Host": host}).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://site.test"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "navigate"},
    ],
)
def test_another_site_can_neither_read_nor_change(client, tmp_path, headers):
    assert client.get("/api/library", headers=headers).status_code == 403
    assert client.post("/api/index", json={"path": str(tmp_path)}, headers=headers).status_code == 403
    assert client.get("/api/index").json()["state"] == "idle"


def test_another_site_may_link_to_the_page_but_not_frame_it(client):
    answer = client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"})
    assert answer.status_code == 200
    assert "frame-ancestors 'none'" in answer.headers["Content-Security-Policy"]
    assert answer.headers["Cross-Origin-Resource-Policy"] == "same-origin"


@pytest.mark.parametrize("path", ["/", "/js/main.js", "/api/library", "/?token=wrong", "/?token=é"])
def test_without_the_token_nothing_is_served(locked, path):
    assert locked.get(path).status_code == 401
    assert locked.get(path, headers={"Authorization": "Bearer wrong"}).status_code == 401


def test_the_token_works_as_a_header_and_becomes_a_cookie(locked):
    assert locked.get("/api/library", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
    welcome = locked.get(f"/?token={TOKEN}")
    assert welcome.status_code == 200 and TOKEN not in str(welcome.url)
    assert "HttpOnly" in welcome.history[0].headers["Set-Cookie"]
    assert locked.get("/api/library").status_code == 200
    assert locked.get("/api/library", headers={"Origin": "http://site.test"}).status_code == 403


def test_any_address_but_loopback_gets_a_token():
    assert token_for("127.0.0.1", None) is token_for("::1", None) is None
    made = {token_for(address, None) for address in ("0.0.0.0", "::", "192.0.2.7")}
    assert len(made) == 3 and all(len(token) >= 32 for token in made)
    assert token_for("127.0.0.1", TOKEN) == TOKEN
    for weak in ("", "secret", "long enough; but odd"):
        with pytest.raises(InputError, match="16 to 200"):
            token_for("0.0.0.0", weak)


def test_bodies_have_a_limit(client):
    binary = {"Content-Type": "application/octet-stream"}
    assert (
        client.post("/api/pictures", content=bytes(MAX_UPLOAD_BYTES + 1), headers=binary).status_code == 413
    )
    unsized = (bytes(2**20) for _ in range(MAX_UPLOAD_BYTES // 2**20 + 1))
    assert client.post("/api/pictures", content=unsized, headers=binary).status_code == 413
    assert client.post("/api/pictures", content=bytes(MAX_JSON_BYTES + 1), headers=binary).status_code == 400
    assert client.post("/api/search", json={"saved": "x" * MAX_JSON_BYTES}).status_code == 413
