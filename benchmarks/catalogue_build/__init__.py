"""The steps of build_catalogue.py."""
