"""Backbones, the runtimes that run them, and the PCA projection."""
