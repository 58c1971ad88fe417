"""Errors, logging, parallel tasks and array helpers that every layer uses."""
