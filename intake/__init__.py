"""What comes from users: their tables, their downloads, and the error that tells them what to mend."""
