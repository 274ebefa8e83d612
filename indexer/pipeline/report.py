"""What indexing tells its caller."""

from dataclasses import dataclass, field
from pathlib import Path

from indexer.video.model import Span


@dataclass(frozen=True)
class Progress:
    done_s: float
    """Seconds of video that this run has indexed."""
    total_s: float
    """What it has to index in all: judged by file size for videos that are not yet opened."""
    video: Path


@dataclass
class IndexReport:
    added: list[Path] = field(default_factory=list)
    """New videos, and changed ones that were done again."""
    unchanged: list[Path] = field(default_factory=list)
    relinked: list[Path] = field(default_factory=list)
    """New places of known videos: moved, renamed or copied."""
    failed: dict[Path, str] = field(default_factory=dict)
    """With the reason: one line, which names the file."""
    gaps: dict[Path, list[Span]] = field(default_factory=dict)
    """What could not be read of the added videos."""
    indexed_s: float = 0
    """Seconds of video that this run indexed. What an interrupted run had stored does not count."""
