"""Replies that were logged elsewhere become runs."""
