"""Serving the page to a class."""
