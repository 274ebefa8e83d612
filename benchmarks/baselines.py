"""Two common ways to search video by a picture, for `benchmarks.compare`. Both use every core."""

import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import cv2
import loky
import numpy as np
from threadpoolctl import threadpool_limits

from indexer.arrays import Array, resize, unit

SIGLIP_REPOSITORY = "google/siglip2-base-patch16-224"
SIGLIP_BATCH = 32
KEYPOINTS = 2000
LOWE_RATIO = 0.8
RANSAC_PX = 8

TIMM_NAMES = {
    r"embeddings\.patch_embedding": "patch_embed.proj",
    r"embeddings\.position_embedding\.weight": "pos_embed",
    r"encoder\.layers": "blocks",
    r"self_attn\.out_proj": "attn.proj",
    r"layer_norm(\d)": r"norm\1",
    r"post_layernorm": "norm",
    r"head\.probe": "attn_pool.latent",
    r"head\.attention\.out_proj": "attn_pool.proj",
    r"head\.layernorm": "attn_pool.norm",
    r"head\.mlp": "attn_pool.mlp",
}
"""From the names in Google's checkpoint to those of timm's model."""


class Baseline(Protocol):
    def index(self, pictures: Iterable[Array]) -> list[Array]:
        """What is stored for each RGB frame."""

    def scores(self, picture: Array, stored: Sequence[Array]) -> Array:
        """How well each frame matches an RGB crop; higher is better."""


class WholeFrameSiglip:
    """One SigLIP 2 B/16 vector for each frame, compared by cosine."""

    def __init__(self, weights: Path | None = None) -> None:
        """`weights` is Google's model.safetensors, or its `vision_model` tensors alone."""
        import timm
        import torch
        from huggingface_hub import hf_hub_download

        torch.set_num_threads(loky.cpu_count())
        self._model = timm.create_model("vit_base_patch16_siglip_224", act_layer="gelu_tanh").eval()
        file = weights or hf_hub_download(SIGLIP_REPOSITORY, "model.safetensors")
        self._model.load_state_dict(_timm_weights(Path(file)))

    def index(self, pictures: Iterable[Array]) -> list[Array]:
        import torch

        small, vectors = (resize(picture, (224, 224)) for picture in pictures), []
        while batch := list(islice(small, SIGLIP_BATCH)):
            with torch.inference_mode():
                pixels = torch.from_numpy(np.stack(batch)).permute(0, 3, 1, 2) / 127.5 - 1
                vectors += list(unit(self._model(pixels).numpy()))
        return vectors

    def scores(self, picture: Array, stored: Sequence[Array]) -> Array:
        return np.asarray(stored) @ self.index([picture])[0]


def _timm_weights(file: Path) -> dict[str, Any]:
    import torch
    from safetensors import safe_open

    weights = {}
    with safe_open(file, "pt") as tensors:
        for key in tensors.keys():  # noqa: SIM118 (it is not a dict)
            if (name := key.removeprefix("vision_model.")) != key:
                for theirs, ours in TIMM_NAMES.items():
                    name = re.sub(theirs, ours, name)
                weights[name] = tensors.get_tensor(key).float()
    weights["pos_embed"] = weights["pos_embed"][None]
    for kind in ("weight", "bias"):
        for block in range(12):
            parts = [weights.pop(f"blocks.{block}.self_attn.{part}_proj.{kind}") for part in "qkv"]
            weights[f"blocks.{block}.attn.qkv.{kind}"] = torch.cat(parts)
        joined = weights.pop(f"head.attention.in_proj_{kind}")
        weights[f"attn_pool.q.{kind}"], weights[f"attn_pool.kv.{kind}"] = joined.split([768, 1536])
    return weights


class RootSift:
    """RootSIFT matches that pass Lowe's ratio test, counted after RANSAC, against every frame."""

    FEATURE = np.dtype([("xy", "<f4", 2), ("descriptor", "u1", 128)])

    def index(self, pictures: Iterable[Array]) -> list[Array]:
        frames, stored = iter(pictures), []
        with ThreadPoolExecutor(loky.cpu_count()) as threads:
            while batch := list(islice(frames, 8 * loky.cpu_count())):
                stored += threads.map(self.describe, batch)
        return stored

    def scores(self, picture: Array, stored: Sequence[Array]) -> Array:
        query = self.describe(picture)
        with threadpool_limits(1), ThreadPoolExecutor(loky.cpu_count()) as threads:
            return np.array(list(threads.map(lambda frame: self.inliers(query, frame), stored)))

    def describe(self, picture: Array) -> Array:
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        points, descriptors = cv2.SIFT_create(KEYPOINTS).detectAndCompute(grey, None)
        features = np.empty(len(points), self.FEATURE)
        if points:
            features["xy"] = cv2.KeyPoint_convert(points)
            features["descriptor"] = np.minimum(np.rint(512 * unit(np.sqrt(descriptors))), 255)
        return features

    def inliers(self, query: Array, frame: Array) -> float:
        """Matches that agree on one affine map. The count of all matches breaks ties."""
        if len(query) == 0 or len(frame) < 2:
            return 0.0
        ours, theirs = (unit(one["descriptor"].astype(np.float32)) for one in (query, frame))
        cosines, rows = ours @ theirs.T, np.arange(len(query))
        nearest = cosines.argmax(1)
        best = cosines[rows, nearest]
        cosines[rows, nearest] = -1
        matched = np.flatnonzero(1 - best < LOWE_RATIO**2 * (1 - cosines.max(1)))
        # Many features matched to one would fit a map that collapses the query to a point.
        matched = matched[np.argsort(-best[matched])]
        matched = matched[np.unique(nearest[matched], return_index=True)[1]]
        if len(matched) < 4:
            return len(matched) / KEYPOINTS
        _, agree = cv2.estimateAffine2D(
            query["xy"][matched], frame["xy"][nearest[matched]], ransacReprojThreshold=RANSAC_PX
        )
        return float(agree.sum()) + len(matched) / KEYPOINTS
