"""Maths for an HTML pane."""


def inline(tex: str) -> str:
    """MathJax is given this text before it is read as HTML, so entities would not do."""
    return r"\(" + tex.replace("<", r"\lt ").replace(">", r"\gt ") + r"\)"
