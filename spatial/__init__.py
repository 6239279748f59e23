"""Points to insertion orders to k-d trees to search traces."""
