"""Rebuilding the claim engine's `model.json.gz` from the labelled replies."""
