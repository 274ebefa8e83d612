"""Indexing: workers run the pure step on stretches, and one writer stages and publishes what they return."""

from indexer.pipeline.report import IndexReport, Progress
from indexer.pipeline.run import index_videos

__all__ = ["IndexReport", "Progress", "index_videos"]
