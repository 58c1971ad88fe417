"""The domain types. Nothing here reads or writes a file."""
