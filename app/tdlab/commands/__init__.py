"""The `tdlab` command."""
