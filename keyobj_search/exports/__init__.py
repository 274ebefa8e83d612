"""Hits as files that other programs open."""
