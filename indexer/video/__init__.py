"""Decoding, shots, subshots, scenes and keyframes."""
