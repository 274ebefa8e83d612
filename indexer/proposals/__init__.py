"""Regions of a keyframe that may be objects."""

from indexer.proposals.edge_boxes import edge_boxes
from indexer.proposals.regions import Proposer
from indexer.proposals.tree import feature_tree

PROPOSERS: dict[str, Proposer] = {"tree": feature_tree, "edge_boxes": edge_boxes}
