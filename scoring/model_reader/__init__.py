"""The model reader: a model lists what a reply asserts, and code settles each claim against the data."""
