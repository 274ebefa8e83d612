import io
import json
import re
import zipfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from keyobj_search import VideoExemplar
from keyobj_search.evaluation.benchmark import load_benchmark
from keyobj_search.exports import FORMATS
from keyobj_search.web.routes.downloads import OFFERED

UNKNOWN = "0" * 32


def upload(client, data):
    return client.post("/api/pictures", content=data, headers={"Content-Type": "application/octet-stream"})


def shots_of(answer):
    """The two-second shots of the three best hits."""
    return sorted(round(hit["start"] / 2) for hit in answer.json()["hits"][:3])


def test_a_search_gives_what_python_does(client, workspace, cup):
    answer = client.post("/api/search", json={"exemplars": [cup.exemplar]})
    direct = workspace.library.query(VideoExemplar(cup.video, 7.0, tuple(cup.exemplar["box"])))
    assert answer.json()["hits"] == json.loads(json.dumps([asdict(hit) for hit in direct.hits]))
    assert shots_of(answer) == cup.shots
    assert answer.json()["searched"] == {"videos": 1, "duration": 12, "pending": []}
    assert shots_of(client.post("/api/search", json={"exemplars": [cup.exemplar], "start": 2, "end": 4})) == [
        1
    ]


def test_an_upload_is_measured_and_shown_upright(client, demo_film):
    crop, file, exif = Image.open(demo_film.crop), io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    crop.rotate(90, expand=True).save(file, "TIFF", exif=exif)
    picture = upload(client, file.getvalue()).json()
    assert tuple(picture["size"]) == crop.size
    preview = Image.open(io.BytesIO(client.get(f"/api/pictures/{picture['id']}/preview").content))
    assert np.abs(np.subtract(preview, crop, dtype=float)).mean() < 4


def test_a_file_is_served_in_ranges_and_by_id_alone(client, cup, demo_film):
    part = client.get(f"/api/videos/{cup.video}/file", headers={"Range": "bytes=100-199"})
    assert (part.status_code, part.content) == (206, demo_film.path.read_bytes()[100:200])
    for name in (UNKNOWN, demo_film.path.name, cup.video[:8], str(demo_film.path).replace("/", "%2F")):
        assert client.get(f"/api/videos/{name}/file").status_code in (404, 422)


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"box": [0, 0, 9999, 10]}, 400, "box"),
        ({"box": [50, 50, 50, 50]}, 400, "box"),
        ({"box": [1, 2, 3]}, 422, "box"),
        ({"time": 999}, 400, "time"),
        ({"video": UNKNOWN}, 404, "not in the library"),
        ({"video": "film.mp4"}, 422, "video"),
        ({"video": None, "picture": UNKNOWN}, 404, "Drop it"),
        ({"picture": UNKNOWN}, 422, "either"),
        ({"bocks": 1}, 422, "bocks"),
    ],
)
def test_a_bad_exemplar_gets_one_line(client, cup, change, status, words):
    answer = client.post("/api/search", json={"exemplars": [cup.exemplar | change]})
    assert answer.status_code == status
    assert words in answer.json()["detail"] and "\n" not in answer.json()["detail"]


def test_other_bad_requests_get_one_line(client, cup, tmp_path):
    answers = [
        upload(client, b"not a picture"),
        upload(client, b""),
        client.post("/api/search", json={}),
        client.post("/api/search", json={"saved": "nobody"}),
        client.get(f"/api/videos/{cup.video}/thumbnail?t=nan"),
        client.get(f"/api/videos/{cup.video}/frame?t=1&box=0,0,9999,9"),
        client.get(f"/api/videos/{cup.video}/clip?start=0&end=31"),
        client.get(f"/api/videos/{cup.video}/clip?start=20&end=21"),
        client.post("/api/index", json={"path": str(tmp_path / "absent")}),
        client.post("/api/benchmark", json={"objects": []}),
    ]
    assert [answer.status_code in (400, 422) for answer in answers] == [True] * len(answers)
    assert all(answer.json()["detail"].endswith(".") for answer in answers)


def test_a_saved_name_is_never_taken_for_a_file(client, cup, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cup").write_text("no picture")
    assert client.post("/api/saved", json={"name": "cup", "exemplars": [cup.exemplar]}).json() == ["cup"]
    assert shots_of(client.post("/api/search", json={"saved": "cup"})) == cup.shots
    assert client.delete("/api/saved", params={"name": "cup"}).json() == []


def test_every_format_downloads_with_the_librarys_own_paths(client, workspace, cup, demo_film):
    assert {f".{name}" for name in OFFERED} == {*FORMATS, ".clips"}
    hits = client.post("/api/search", json={"exemplars": [cup.exemplar], "top": 2}).json()["hits"]
    hits = [
        hit | {"video": "/elsewhere.mp4", "link": "elsewhere:", "leaves": hit["enters"] + 0.2} for hit in hits
    ]
    files = {name: client.post("/api/export", json={"hits": hits, "format": name}) for name in OFFERED}
    for name, answer in files.items():
        assert answer.headers["Content-Disposition"].endswith('.zip"' if name == "clips" else f'.{name}"')
        assert answer.content and b"elsewhere" not in answer.content
    assert {hit["video"] for hit in files["json"].json()["hits"]} == {str(demo_film.path)}
    assert len(zipfile.ZipFile(io.BytesIO(files["clips"].content)).namelist()) == 2
    assert not any(workspace.scratch.iterdir())


@pytest.mark.parametrize("complete", [False, True])
def test_marks_make_a_benchmark(client, cup, own_library, tmp_path, keyobj, complete):
    marks = {"right": [{"video": cup.video, "time": 10}], "wrong": [{"video": cup.video, "time": 5}]}
    body = {"objects": [{"name": "cup", "exemplar": cup.exemplar, **marks}], "complete": complete}
    zipfile.ZipFile(io.BytesIO(client.post("/api/benchmark", json=body).content)).extractall(
        tmp_path / "marks"
    )
    (folder,) = (tmp_path / "marks").iterdir()
    (item,) = load_benchmark(folder).objects
    assert (item.name, item.shots, item.queries[0].shot) == ("cup", [3, 5], 3)
    assert item.ignore == ([] if complete else [0, 1, 4])

    figures = json.loads(keyobj("evaluate", folder, "--library", own_library, "--json").out)
    # The cup is found in shot 1 too, which nobody marked.
    assert (figures["confirmed_precision_region"] <= 50) if complete else (figures["map_region"] == 100)


def test_folders_complete_what_is_typed(client, tmp_path):
    for name in ("Day 1", "day 2", "night", ".hidden"):
        (tmp_path / "shoot" / name).mkdir(parents=True)

    def listed(path):
        return [
            Path(found).name for found in client.get("/api/folders", params={"path": path}).json()["folders"]
        ]

    assert listed(f'"{tmp_path / "shoot"}"') == ["Day 1", "day 2", "night"]
    assert listed(str(tmp_path / "shoot" / "da")) == ["Day 1", "day 2"]
    assert listed(str(tmp_path / "absent" / "x")) == listed("x" * 999) == listed("\0") == []


def test_the_docs_list_every_route(client):
    paths = client.get("/api/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    docs = (Path(__file__).parents[2] / "docs" / "web.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `([A-Z]+ /api/[^`?]+)", docs, re.MULTILINE)) == routes
