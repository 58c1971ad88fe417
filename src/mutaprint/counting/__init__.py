"""From variant calls to channels and counts."""
