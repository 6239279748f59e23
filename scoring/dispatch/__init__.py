"""The dispatch suite: explanations of a grid battery's day."""
