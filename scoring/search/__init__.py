"""The search suite: explaining a k-d tree search."""
