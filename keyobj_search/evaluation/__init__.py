"""Scores keyobj on labelled footage, and reruns the experiments of both papers."""
