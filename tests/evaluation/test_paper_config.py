"""`--config paper` is the ordinary pipeline with the papers' parts plugged in."""

from pathlib import Path

import numpy as np
import pytest
import skimage.data

from indexer.arrays import area, intersection, iou, resize, unit
from indexer.config import load_config
from indexer.features.extractor import Extractor
from indexer.features.projection import Projection
from indexer.proposals import PROPOSERS
from keyobj_search import Library, index
from tests.evaluation.stand_in import frame, write_benchmark

PAPER = load_config("paper")


def edge_boxes(picture):
    regions = PROPOSERS[PAPER.proposals.method](picture, None, PAPER.proposals)
    return regions.boxes_xyxy * np.tile(picture.shape[1::-1], 2), regions.objectness


def test_the_preset_has_the_papers_values():
    selection, search = PAPER.selection, PAPER.search
    assert (selection.k, selection.alpha1, selection.ratio, selection.priors) == (5, 15, 0.1, False)
    assert -2 <= selection.alpha2 <= -0.5
    assert (PAPER.features.pooling, PAPER.features.projection, selection.dimensions) == (
        "crops",
        "footage",
        256,
    )
    assert (search.metric, search.samples, search.colour_lambda) == ("colour", 300, 18.17)


def test_edge_boxes_keep_to_the_papers_limits():
    boxes, scores = edge_boxes(resize(skimage.data.astronaut(), (256, 256)))
    sides = (boxes[:, 2:] - boxes[:, :2]).round()
    assert len(boxes) == 200
    assert sides.min() >= 30 and (sides.max(1) <= 4 * sides.min(1)).all()
    assert (np.diff(scores) <= 0).all()


def test_edge_boxes_find_a_plain_object_and_nothing_in_a_blank_frame():
    picture, box = frame(0, 3, 0)
    assert iou(edge_boxes(picture)[0][:10], np.array(box)).max() > 0.8
    assert len(edge_boxes(np.zeros_like(picture))[0]) == 0


def test_alexnet_fc6_from_a_local_file_indexes_and_finds(tmp_path, cheap_paper, monkeypatch):
    import torch
    import torchvision

    monkeypatch.setenv("KEYOBJ_CACHE", str(tmp_path / "cache"))
    torch.manual_seed(0)
    alexnet, weights = torchvision.models.alexnet().eval().requires_grad_(False), tmp_path / "alexnet.pth"
    for layer in alexnet.features[0:11]:  # With torch's own start, every picture gives nearly the same fc6.
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
    torch.save(alexnet.state_dict(), weights)
    # Fitting a PCA to 4,096 channels would take most of this test's time.
    steps, pca = np.random.default_rng(0).integers(-127, 128, (4096, 256), np.int8), tmp_path / "random.pca"
    pca.write_bytes(Projection(np.zeros(4096, np.float32), steps, np.ones((4096, 1), np.float32)).to_bytes())
    features = f"backbones = [{{ model = 'alexnet_fc6', weights = '{weights}' }}]\nprojection = '{pca}'"
    Path(cheap_paper).write_text(Path(cheap_paper).read_text().replace("crop_px = 32", features))

    photo = resize(skimage.data.chelsea(), (224, 224))
    ours = Extractor(load_config(cheap_paper).features, "cpu").crops(photo, np.array([[0, 0, 1, 1]]))[0]
    normalise = torchvision.transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    pixels = normalise(torch.from_numpy(photo).permute(2, 0, 1) / 255)[None]
    fc6 = alexnet.classifier[1](alexnet.features(pixels).flatten(1)).relu()[0].numpy()
    assert ours @ unit(fc6) == pytest.approx(1, abs=0.01)

    folder = write_benchmark(tmp_path / "set", [0, 1, 0], seconds=2)
    index(folder / "film.mp4", tmp_path / "library", cheap_paper, device="cpu", workers=0)
    best = Library(tmp_path / "library").query(folder / "1_crop.png", all=True).hits[0]
    assert (best.start, best.end) == (2, 4)
    found, true = np.array(best.box), np.array(frame(1, int(best.time) - 2, 1)[1])
    assert intersection(found, true) > 0.8 * area(found)  # Flat colour says where it is, not how large.
