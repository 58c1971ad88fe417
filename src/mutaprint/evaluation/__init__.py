"""Scoring estimators on downsampled, labelled genomes."""
