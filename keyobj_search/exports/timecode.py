"""SMPTE timecode. All arithmetic is on whole frames and exact rates, so nothing drifts."""

import re
from dataclasses import dataclass
from fractions import Fraction

from indexer.video.model import VideoInfo

NTSC = Fraction(1000, 1001)
NTSC_BASES = (24, 30, 48, 60, 120)
DROP_BASES = (30, 60)


@dataclass(frozen=True)
class Timebase:
    base: int
    """Frame labels in a second."""
    ntsc: bool
    """Frames pass at 1000/1001 of `base`."""
    drop: bool
    """Each minute but every tenth skips its first labels, so that timecode keeps to the clock."""

    @property
    def fps(self) -> Fraction:
        return self.base * (NTSC if self.ntsc else Fraction(1))

    @property
    def _skipped(self) -> int:
        return self.base // 15 if self.drop else 0

    def frames(self, time_s: float | Fraction) -> int:
        return round(Fraction(time_s) * self.fps)

    def label(self, frame: int) -> str:
        minute = 60 * self.base - self._skipped
        tens, rest = divmod(frame, 10 * minute + self._skipped)
        frame += self._skipped * (9 * tens + max(rest - self._skipped, 0) // minute)
        seconds, frames = divmod(frame, self.base)
        clock = f"{seconds // 3600 % 24:02d}:{seconds // 60 % 60:02d}:{seconds % 60:02d}"
        return f"{clock}{';' if self.drop else ':'}{frames:02d}"

    def frame(self, label: str) -> int:
        hours, minutes, seconds, frames = map(int, re.findall(r"\d+", label))
        minutes += 60 * hours
        return (60 * minutes + seconds) * self.base + frames - self._skipped * (minutes - minutes // 10)


def timebase_of(info: VideoInfo) -> tuple[Timebase, int]:
    """The editing rate nearest to a video's, and the frame that its start timecode names.

    29.97 and 59.94 are drop-frame, unless the file's own timecode says otherwise.
    """
    base = max(1, round(info.fps))
    ntsc = base in NTSC_BASES and abs(info.fps - base * NTSC) < abs(info.fps - base)
    own = re.fullmatch(r"\d+:\d+:\d+([:;.])\d+", info.timecode)
    timebase = Timebase(base, ntsc, ntsc and base in DROP_BASES and not (own and own[1] == ":"))
    return timebase, timebase.frame(own[0]) if own else 0
