"""Bad input: one line with the cause and the remedy, a failing status, and the library as it was."""

import re
import shlex
import shutil

import pytest

CASES = {
    "index missing.mp4": "missing.mp4",
    "index empty.mp4": "is empty",
    "index text.mp4": "not a video",
    "index text.mp4 --library new": "not a video",
    "index film.mp4 --config typo.toml": "per_keyfrane",
    "index film.mp4 --config fastt": "No config fastt",
    "index film.mp4 --config fast": "cannot be mixed",
    "index film.mp4 --device tpu": "tpu",
    "query missing.jpg": "missing.jpg",
    "query empty.mp4": "empty.mp4",
    "query text.mp4": "text.mp4",
    "query cup.jpg --box 0,0,9000,50": "box",
    "query cup.jpg --box 50,50,10,10": "is empty",
    "query cup.jpg --box 1,2,3": "not a box",
    "query cup.jpg --box 1,2,3,nan": "not a box",
    "query cup.jpg cup.jpg --box 1,2,30,40": "one for each",
    "query cup.jpg --library nowhere": "no library",
    "query cup.jpg --config typo.toml": "per_keyfrane",
    "query cup.jpg --top 0": "--top",
    "query cup.jpg --from 9 --to 3": "not before",
    "query cup.jpg --right 99": "No hit 99",
    "query cup.jpg --sheet out.docx": ".jpg",
    "query cup.jpg --export film.mp4": "Choose another name",
    "query cup.jpg --export nowhere/a.csv": "no folder",
    "query cup.jpg --colour": "--colour",
    "query --video film.mp4": "go together",
    "query --video film.mp4 --at noon": "not a time",
    "query --video film.mp4 --at 9:00": "no frame",
    "query": "Nothing to look for",
    "shots missing.mp4": "not in the library",
    "summary missing.mp4": "not in the library",
    "remove missing.mp4": "not in the library",
    "objects --delete nothing": "No saved object",
    "merge nowhere": "no library",
    "fit-pca film.mp4 --out film.mp4": ".pca",
}


@pytest.mark.parametrize("command", CASES)
def test_bad_input(keyobj, command, own_library, demo_film, tmp_path, monkeypatch):
    monkeypatch.setenv("KEYOBJ_LIBRARY", str(own_library))
    shutil.copy(demo_film.crop, "cup.jpg")
    shutil.copy(demo_film.path, "film.mp4")
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("Dear diary")
    (tmp_path / "typo.toml").write_text("[proposals]\nper_keyfrane = 10\n")

    def contents():
        return {
            path: path.read_bytes()
            for path in tmp_path.rglob("*")
            if path.is_file() and "lock" not in path.name
        }

    before = contents()
    done = keyobj(*shlex.split(command))
    assert done.status in (1, 2) and not done.out
    assert CASES[command] in done.err
    assert re.fullmatch(r"keyobj: .+[.?] .+\.\n", done.err)
    assert contents() == before
