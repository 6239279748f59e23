"""Every stored table, declared once."""
