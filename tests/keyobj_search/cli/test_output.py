from pathlib import Path
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from indexer.pipeline import Progress
from keyobj_search.cli import output
from keyobj_search.text import printable


def test_a_log_gets_the_time_left_now_and_then(capsys, monkeypatch):
    monkeypatch.setattr(output, "time", SimpleNamespace(monotonic=iter([100, 101, 130]).__next__))
    with output.progress_bar() as show:
        for done_s in (0, 1, 25):
            show(Progress(done_s, 100, Path("[red]a\x1b.mp4")))
    assert capsys.readouterr() == (
        "",
        "Indexing   0%  [red]a\\x1b.mp4\nIndexing  25%, 0:01:30 left  [red]a\\x1b.mp4\n",
    )


@given(st.text(st.characters(categories=["Cc", "Cs", "Zl", "Zp", "Ll"]), min_size=1))
def test_any_name_prints_as_one_plain_line(name):
    assert printable(name).isprintable()


def test_names_in_any_script_print_as_they_are():
    name = "é 東京\u3000می\u200cرود 9.41\u202fPM [b] \\ '\""
    assert printable(name) == name
