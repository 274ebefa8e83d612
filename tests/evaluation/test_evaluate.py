import json

import pytest

from tests.evaluation.stand_in import write_benchmark

RANKING = "map", "confirmed_f1", "confirmed_precision", "box_accuracy"


def test_search_figures_on_the_demo_film(demo_film, demo_library, tmp_path, evaluate):
    query = {"image": str(demo_film.crop), "box": [10, 10, 400, 360], "crop": str(demo_film.crop)}
    boxes = {shot: [box] for shot, box in demo_film.boxes.items()}
    cup = {"name": "cup", "shots": list(boxes), "ignore": [], "boxes": boxes, "queries": [query]}
    labels = {"video": str(demo_film.path), "labels": "drawn", "shots": demo_film.shots, "objects": [cup]}
    (tmp_path / "benchmark.json").write_text(json.dumps(labels))
    figures = json.loads(evaluate(tmp_path, "--library", demo_library, "--json")[1])
    names = [f"{name}_{mode}" for mode in ("region", "crop") for name in RANKING]
    assert list(figures) == ["mb_per_hour", "cut_f1", *names]
    assert figures["cut_f1"] == figures["map_crop"] == figures["map_region"] == 100
    assert figures["box_accuracy_crop"] > 60

    cup |= {"name": "<script>cup</script>", "shots": [0], "boxes": {}}
    (tmp_path / "benchmark.json").write_text(json.dumps(labels))
    figures = json.loads(evaluate(tmp_path, "--library", demo_library, "--json", "--report", tmp_path)[1])
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert figures["map_crop"] <= 25
    assert "Misses for &lt;script&gt;cup" in page and "<script>" not in page
    assert "Missed: shot 0" in page and page.count("data:image/jpeg") == 3

    status, _, complaint = evaluate(tmp_path, "--library", demo_library, "--config", "fast")
    assert status == 1 and "features.backbones" in complaint


def test_every_part_with_the_papers_config(tmp_path, cheap_paper, evaluate, monkeypatch):
    monkeypatch.setattr("keyobj_search.evaluation.synthetic.DRAWS", 1)
    folder = write_benchmark(tmp_path / "set", [0, 1, 0], seconds=8)
    status, output, _ = evaluate(folder, "--config", cheap_paper, "--json", "--report", tmp_path)
    figures = json.loads(output)
    assert (status, figures["map_region"], figures["cut_f1"]) == (0, 100, 100)
    assert figures["index_x_realtime"] > 0
    selection = figures["selection"]
    assert selection["shots_by_object"] == {"red card": 2, "green card": 1}
    assert len(selection["recall_by_ratio"]) == len(selection["recall_at_8"]) == 11
    assert selection["recall_by_ratio"]["LLR-SDS"][-1] == 1
    colour = figures["sampler"]["colour"]
    assert colour["Importance sampling"]["overlap"] > max(0.3, colour["Exhaustive search"]["overlap"] - 0.1)
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("data:image/svg") == 7


def test_the_sampler_is_compared_on_patch_codes_too(tmp_path, evaluate):
    folder = write_benchmark(tmp_path / "set", [0], seconds=3)
    sampler = json.loads(evaluate(folder, "--config", "fast", "--json")[1])["sampler"]
    assert sampler["frames"] == 2
    assert sampler["patches"]["Importance sampling"]["found"] == 1
    assert sampler["patches"]["Exhaustive search"]["found"] == 1


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["nowhere"], "Give a folder that holds a benchmark.json"),
        (["groundhog-day"], "--data DIR"),
        (["synthetic", "--only", "search"], "Leave them out"),
        (["set"], "Label a query that has another shot to find"),
        (["set", "--only", "selection"], "at least 8 keyframes"),
    ],
)
def test_what_cannot_be_evaluated_gets_one_line(tmp_path, monkeypatch, evaluate, arguments, complaint):
    monkeypatch.chdir(tmp_path)
    write_benchmark(tmp_path / "set", [0, None], seconds=1)
    status, output, message = evaluate(*arguments)
    assert (status, output, message.count("\n")) == (1, "", 1)
    assert complaint in message
