"""The report and the review server: one set of pages, as a file or on loopback."""
