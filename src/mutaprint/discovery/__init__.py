"""Signatures de novo, and their comparison with known ones. Arrays have one row a sample or signature."""
