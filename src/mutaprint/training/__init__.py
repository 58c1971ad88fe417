"""Training of refitting networks."""
