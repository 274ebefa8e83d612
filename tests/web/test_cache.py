import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from keyobj_search.web.cache import FileCache


def test_the_least_recently_used_file_gives_way(tmp_path):
    cache = FileCache(tmp_path, 25)
    for age, name in enumerate("ab"):
        os.utime(cache.get(name, lambda path: path.write_bytes(bytes(10))), (age, age))
    assert cache.find("a")
    cache.get("c", lambda path: path.write_bytes(bytes(10)))
    assert sorted(os.listdir(tmp_path)) == ["a", "c"]  # noqa: PTH208
    assert cache.get("large", lambda path: path.write_bytes(bytes(99))).stat().st_size == 99


def test_a_file_is_made_once_however_many_ask(tmp_path):
    cache, made = FileCache(tmp_path, 99), []

    def make(path):
        made.append(path)
        path.write_text("whole")

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: cache.get("a", make).read_text(), range(32))) == {"whole"}
    assert len(made) == 1


def test_a_failure_leaves_no_half_file(tmp_path):
    def fail(path):
        path.write_text("half")
        raise OSError

    with pytest.raises(OSError):
        FileCache(tmp_path, 99).get("a", fail)
    assert not any(tmp_path.iterdir())
