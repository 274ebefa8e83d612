import json

import skimage.data
from PIL import Image

from benchmarks import compare
from indexer.arrays import resize
from tests.films import write_film


def test_rootsift_finds_a_turned_crop_and_its_row_is_kept(tmp_path, capsys):
    photos = [
        resize(getattr(skimage.data, name)(), (256, 192)) for name in ("coffee", "astronaut", "chelsea")
    ]
    write_film(tmp_path / "film.mp4", [photo for photo in photos for _ in range(4)], fps=4)
    Image.fromarray(photos[1][10:150, 40:200]).rotate(90, expand=True).save(tmp_path / "crop.png")
    query = {"image": "crop.png", "box": [0, 0, 9, 9], "crop": "crop.png"}
    objects = [{"name": "astronaut", "shots": [1], "ignore": [], "queries": [query]}]
    labels = {"video": "film.mp4", "labels": "", "shots": [[0, 1], [1, 2], [2, 3]], "objects": objects}
    (tmp_path / "benchmark.json").write_text(json.dumps(labels))
    command = [str(tmp_path), "--work", str(tmp_path / "work"), "--methods", "rootsift"]
    compare.main(command)
    table = capsys.readouterr().out
    assert "| RootSIFT with RANSAC | 100.0 |" in table

    objects[0]["shots"] = [2]
    (tmp_path / "benchmark.json").write_text(json.dumps(labels))
    compare.main(command)
    assert capsys.readouterr().out == table
    compare.main([*command, "--redo"])
    assert "| RootSIFT with RANSAC | 100.0 |" not in capsys.readouterr().out
