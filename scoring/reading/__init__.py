"""Reading prose: the figures, times and dates in it, and the words around them. Serves every suite."""
