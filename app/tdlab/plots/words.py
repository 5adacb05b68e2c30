"""Wording that the plots and their tables share."""

import textwrap


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def heading(*lines: str) -> str:
    """A plot's title. Bokeh does not wrap one for a phone, and HoloViews would fill in braces."""
    text = "\n".join(textwrap.fill(line, 41) for line in lines if line)
    return text.replace("{", "{{").replace("}", "}}")


def capitalised(text: str) -> str:
    """A Greek letter is a symbol, and keeps its case."""
    return text[:1].upper() + text[1:] if text[:1].isascii() else text


def uncompiled_notes(subject: str, why: str) -> list[str]:
    """One sentence, or none if there is no `why`."""
    reason = why.replace("`", "")
    return [f"{subject} runs as plain Python, which is slower ({reason})."] if why else []
