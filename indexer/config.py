"""Typed settings, read from presets and TOML files. docs/configuration.md explains each one."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from indexer.errors import ConfigError

PRESET_FOLDER = Path(__file__).resolve().parent.parent / "configs"

Count = Annotated[int, msgspec.Meta(ge=1, le=100_000)]
Patches = Annotated[int, msgspec.Meta(ge=16, le=10_000)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
Share = Annotated[float, msgspec.Meta(gt=0, le=1)]
Across = Annotated[float, msgspec.Meta(ge=1, le=16)]
Weight = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Backbone(Section, frozen=True):
    model: str
    patches: Patches = 576
    stage: Annotated[int, msgspec.Meta(ge=1, le=4)] = 3
    weights: str = ""


class Features(Section, frozen=True):
    backbones: Annotated[tuple[Backbone, ...], msgspec.Meta(min_length=1)]
    pooling: Literal["patches", "crops"]
    grid_patches: Patches
    crop_px: Annotated[int, msgspec.Meta(ge=32, le=1024)]
    dimensions: Annotated[int, msgspec.Meta(ge=256, le=1024, multiple_of=128)]
    projection: str


class Keyframes(Section, frozen=True):
    min_gap_s: Positive
    novelty_s: Annotated[float, msgspec.Meta(ge=0, le=1e6)]
    thumbnail_px: Annotated[int, msgspec.Meta(ge=64, le=1920)]


class Proposals(Section, frozen=True):
    method: Literal["tree", "edge_boxes"]
    per_keyframe: Annotated[int, msgspec.Meta(ge=8, le=2000)]
    edge_model: str


class Selection(Section, frozen=True):
    method: Literal["llr_sds", "random"]
    ratio: Share
    at_least: Count
    k: Count
    alpha1: Annotated[float, msgspec.Meta(gt=1, le=1e6)]
    alpha2: Annotated[float, msgspec.Meta(ge=-10, le=10)]
    priors: bool
    dimensions: Literal[128, 256]
    repeat_cosine: Share


class Search(Section, frozen=True):
    metric: Literal["patches", "colour"]
    importance: Literal["guided", "uniform"]
    views: Annotated[tuple[Across, ...], msgspec.Meta(min_length=1, max_length=6)]
    shortlist: Count
    samples: Annotated[int, msgspec.Meta(ge=30, le=100_000)]
    colour_lambda: Positive
    confirm_above: Share
    present_above: Weight


class Config(Section, frozen=True):
    features: Features
    keyframes: Keyframes
    proposals: Proposals
    selection: Selection
    search: Search

    def differences(self, other: "Config") -> list[str]:
        """The settings that shape stored data, and on which the two disagree."""
        mine, theirs = msgspec.to_builtins(self), msgspec.to_builtins(other)
        return [
            f"{section}.{key}"
            for section, values in mine.items()
            for key in values
            if section != "search" and values[key] != theirs[section][key]
        ]


def presets() -> list[str]:
    return sorted(path.stem for path in PRESET_FOLDER.glob("*.toml"))


def load_config(source: "str | Path | Config") -> Config:
    """Resolve a preset's name or a TOML file. A file holds only what differs from its `extends`."""
    if isinstance(source, Config):
        return source
    try:
        config = msgspec.convert(_layers(source), Config)
    except msgspec.ValidationError as error:
        raise ConfigError(f"Config {source}: {error}. docs/configuration.md lists the settings.") from None
    if config.features.pooling == "crops" and config.proposals.method == "tree":
        raise ConfigError(
            f'Config {source}: crops have no feature tree. Set proposals.method = "edge_boxes".'
        )
    if config.features.pooling == "crops" and config.search.metric == "patches":
        raise ConfigError(f'Config {source}: crops have no patch codes. Set search.metric = "colour".')
    return config


def _layers(source: str | Path) -> dict[str, Any]:
    path = PRESET_FOLDER / f"{source}.toml" if source in presets() else Path(source)
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError:
        raise ConfigError(
            f"No config {source}. Give a TOML file or one of: {', '.join(presets())}."
        ) from None
    except ValueError as error:
        raise ConfigError(f"Config {source} is not UTF-8 TOML: {error}. Mend the file.") from None
    if source == "default":
        return settings
    parent = settings.pop("extends", "default")
    if parent not in presets():
        raise ConfigError(f"Config {source} extends {parent!r}. Use one of: {', '.join(presets())}.")
    merged = _layers(parent)
    for name, values in settings.items():
        merged[name] = merged.get(name, {}) | values if isinstance(values, dict) else values
    return merged
