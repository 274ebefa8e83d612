"""The manual names every setting, command, option, format and public name, and no option that is gone."""

import re
from pathlib import Path

import msgspec
import typer

import keyobj_search
from indexer.config import load_config, presets
from keyobj_search.cli.main import app
from keyobj_search.exports import FORMATS

DOCS = Path(__file__).parents[2] / "docs"


def sections(page):
    parts = re.split(r"^## (.*)\n", (DOCS / page).read_text(encoding="utf-8"), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def test_every_command_and_option_is_documented():
    page = sections("commands.md")
    for name, command in typer.main.get_command(app).commands.items():
        options = {
            word for one in command.params for word in one.opts + one.secondary_opts if word[:2] == "--"
        }
        own = page[f"`keyobj {name}`"]
        assert set(re.findall(r"--[\w-]+", own)) >= options, name
        assert set(re.findall(r"^\| `(--[\w-]+)", own, re.M)) <= options, name


def test_every_setting_is_documented_with_its_default():
    page = sections("configuration.md")
    for section, settings in msgspec.json.decode(msgspec.json.encode(load_config("default"))).items():
        rows = dict(re.findall(r"^\| `(\w+)` \| (.*?) \|", page[f"`[{section}]`"], re.M))
        backbone = settings.pop("backbones", [{}])[0]
        assert set(rows) - {"backbones"} == {*settings, *backbone}
        for key, value in settings.items():
            assert msgspec.json.decode(rows[key].strip("`")) == value, key
    assert set(re.findall(r"^\| `(\w+)`", page["Presets"], re.M)) == set(presets())


def test_every_format_and_public_name_is_documented():
    formats, api = ((DOCS / page).read_text(encoding="utf-8") for page in ("exports.md", "python.md"))
    assert set(re.findall(r"^\| `(\.\w+)`", formats, re.M)) == set(FORMATS)
    methods = [name for name in vars(keyobj_search.Library) if not name.startswith("_")]
    assert not [name for name in [*keyobj_search.__all__, *methods] if not re.search(rf"`{name}\b", api)]
    assert all(getattr(keyobj_search, name).__name__ == name for name in keyobj_search.__all__)
