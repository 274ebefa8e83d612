"""Turns the words of `keyobj query` into exemplars."""

import re
import sys
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from indexer.errors import InputError
from keyobj_search.cli.options import parse_box, parse_time
from keyobj_search.hits import Result
from keyobj_search.library import Example
from keyobj_search.request import Exemplar, VideoExemplar
from keyobj_search.text import counted

LINK = re.compile(r"(file://[^#]*)#t=(\d+\.?\d*)[^&]*&xywh=(\d+),(\d+),(\d+),(\d+)")


def parse_views(
    words: list[str], videos: list[str], times: list[str], boxes: list[str], masks: list[str]
) -> list[Example]:
    """The pictures, then the frames, each with its box and mask."""
    if bool(videos) != bool(times) or len(videos) not in (1, len(times)):
        raise InputError("--video and --at go together. Give one --video, or one for each --at.")
    count = len(words) + len(times)
    for option, given in (("--box", boxes), ("--mask", masks)):
        if given and count and len(given) != count:
            raise InputError(
                f"{counted(count, 'view')}, but {len(given)} {option}. Give one for each, with - for none."
            )
    views: list[Example] = []
    for n in range(count):
        box = parse_box(boxes[n]) if boxes and boxes[n] != "-" else None
        mask = masks[n] if masks and masks[n] != "-" else None
        if (frame := n - len(words)) >= 0:
            views.append(VideoExemplar(videos[frame % len(videos)], parse_time(times[frame]), box, mask))
        elif isinstance(example := parse_example(words[n]), VideoExemplar):
            views.append(VideoExemplar(example.video, example.time, box or example.box, mask))
        else:
            views.append(Exemplar(example, box, mask) if box or mask else example)
    return views


def parse_example(word: str) -> Any:
    """Standard input for `-`, the view that a link points at, or else the word: a path or a saved name."""
    if word == "-":
        return sys.stdin.buffer.read()
    if link := LINK.fullmatch(word):
        from urllib.request import url2pathname

        address, (x, y, width, height) = urlsplit(link[1]), map(int, link.groups()[2:])
        path = url2pathname(f"//{address.netloc}{address.path}" if address.netloc else address.path)
        return VideoExemplar(path, float(link[2]), (x, y, x + width, y + height))
    return word


def marks(
    right: list[str], wrong: list[str], unmarked: Callable[[], Result]
) -> tuple[list[Example], list[Example]]:
    """A row is one of the same search without marks, which gives the same answer each time."""
    rows = unmarked().hits if any(word.isdecimal() for word in right + wrong) else ()

    def hit(word: str) -> Example:
        if LINK.fullmatch(word):
            return parse_example(word)
        if not (word.isdecimal() and 1 <= int(word) <= len(rows)):
            raise InputError(f"No hit {word}. Give a hit's link, or its row in the same query without marks.")
        return rows[int(word) - 1]

    return list(map(hit, right)), list(map(hit, wrong))
