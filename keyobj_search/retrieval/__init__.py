"""From exemplars to a shortlist of keyframes."""
