"""Bundled catalogues, models and reference tables, and the functions that load them."""
