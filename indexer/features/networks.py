"""The backbones as torch modules. Only exporting and GPUs import this file."""

import logging
from pathlib import Path
from typing import Any

import timm
import torch
import torchvision
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from torch.nn import functional

from indexer.config import Backbone
from indexer.errors import ModelError

ALEXNET = "alexnet_fc6"
IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}


class Network(torch.nn.Module):
    """uint8 pictures (n, h * stride, w * stride, 3) -> features (n, h, w, channels)."""

    stride: int
    convolutional = False

    def __init__(self, body: Any, statistics: dict[str, Any]) -> None:
        super().__init__()
        self.body = body
        self.register_buffer("mean", torch.tensor(statistics["mean"]) * 255)
        self.register_buffer("gain", 1 / (torch.tensor(statistics["std"]) * 255))

    def forward(self, pictures: Any) -> Any:
        return self.grid(((pictures.to(self.mean.dtype) - self.mean) * self.gain).permute(0, 3, 1, 2))

    def grid(self, x: Any) -> Any:
        raise NotImplementedError


class Cnn(Network):
    convolutional = True

    def grid(self, x: Any) -> Any:
        features = self.body(x)[0].permute(0, 2, 3, 1)
        # The square root keeps a few strong channels from ruling the cosine.
        return features.sign() * features.abs().sqrt()


class Transformer(Network):
    def grid(self, x: Any) -> Any:
        vit = self.body
        x = vit.patch_embed.proj(x)
        n, _, h, w = x.shape
        placed = 0 if vit.no_embed_class else vit.num_prefix_tokens
        # timm's own resampling of positions is antialiased, which ONNX cannot express.
        positions = vit.pos_embed[:, placed:].reshape(1, *vit.patch_embed.grid_size, -1).permute(0, 3, 1, 2)
        x = (x + functional.interpolate(positions, size=(h, w), mode="bilinear")).flatten(2).transpose(1, 2)
        if tokens := [token for token in (vit.cls_token, vit.reg_token) if token is not None]:
            prefix = torch.cat(tokens, 1) + (vit.pos_embed[:, :placed] if placed else 0)
            x = torch.cat([prefix.expand(n, -1, -1), x], 1)
        return vit.norm(vit.blocks(vit.norm_pre(x)))[:, vit.num_prefix_tokens :].reshape(n, h, w, -1)


class AlexNetFc6(Network):
    stride = 224

    def grid(self, x: Any) -> Any:
        return self.body.classifier[:3](self.body.features(x).flatten(1))[:, None, None]


def weights_file(backbone: Backbone) -> Path:
    """The user's file, else the cached download, else a new download."""
    if backbone.weights:
        if not Path(backbone.weights).is_file():
            raise ModelError(f"No weights file {backbone.weights}. Mend `weights` in the config.")
        return Path(backbone.weights)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        if backbone.model == ALEXNET:
            url = torchvision.models.AlexNet_Weights.IMAGENET1K_V1.url
            torch.hub.load_state_dict_from_url(url, weights_only=True)
            return Path(torch.hub.get_dir(), "checkpoints", url.rsplit("/", 1)[1])
        where = f"timm/{backbone.model}", "model.safetensors"
        cached = try_to_load_from_cache(*where)
        return Path(cached if isinstance(cached, str) else hf_hub_download(*where))
    except Exception as error:  # The HTTP clients behind these calls share no base class.
        raise ModelError(
            f"Cannot download the weights of {backbone.model} ({type(error).__name__}). "
            "Check the name and the connection, or set `weights` to a local file in a config."
        ) from error


def build(backbone: Backbone) -> Network:
    if backbone.model != ALEXNET and not timm.is_model(backbone.model):
        raise ModelError(f"timm has no model {backbone.model}. Mend features.backbones in the config.")
    file = weights_file(backbone)
    try:
        return _assemble(backbone, file).eval().requires_grad_(False)
    except Exception as error:  # Each weights format fails in its own way.
        reason = str(error).partition("\n")[0]
        raise ModelError(f"Cannot load {backbone.model} from {file}: {reason} Use other weights.") from error


def _assemble(backbone: Backbone, file: Path) -> Network:
    if backbone.model == ALEXNET:
        body = torchvision.models.alexnet()
        body.load_state_dict(torch.load(file, weights_only=True))
        return AlexNetFc6(body, IMAGENET)
    options = {"pretrained": True, "pretrained_cfg_overlay": {"file": str(file)}}
    network: Network
    if backbone.model.startswith("vit_"):
        body = timm.create_model(backbone.model, **options)
        network = Transformer(body, body.pretrained_cfg)
        network.stride = body.patch_embed.patch_size[0]
    else:
        body = timm.create_model(
            backbone.model, features_only=True, out_indices=(backbone.stage - 5,), **options
        )
        network = Cnn(body, body.pretrained_cfg)
        network.stride = body.feature_info.reduction()[0]
    return network
