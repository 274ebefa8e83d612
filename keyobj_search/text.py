"""Keeps the names that users give their files and objects from being taken for anything but text."""

import re

# Controls, line separators, overrides of writing direction, undecodable bytes, and what XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """One line, with each character that a terminal or parser would act on spelt as its escape."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
