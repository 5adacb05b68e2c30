"""Wording that the plots and their tables share."""

import re
import textwrap

import numpy as np

from tdcore.exact.model import Mask
from tdcore.worlds import World

LONGEST_LABEL = 16
MOST_NAMED = 6  # of the actions that tie


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def action_names(world: World, state: int, chosen: Mask) -> str:
    actions = np.flatnonzero(chosen).tolist()
    names = ", ".join(world.action_name(state, each) for each in actions[:MOST_NAMED])
    return names + (f" and {len(actions) - MOST_NAMED} more" if len(actions) > MOST_NAMED else "")


def shortened(name: str) -> str:
    """For a label in a picture."""
    return name if len(name) <= LONGEST_LABEL else f"{name[: LONGEST_LABEL - 1]}…"


def literal(text: str) -> str:
    """Bokeh would typeset what lies between marks such as $$, so an unseen character parts them."""
    return re.sub(r"(?<=\$)(?=\$)|(?<=\\)(?=[\[(a-z])", "\u2060", text)


def heading(*lines: str) -> str:
    """A plot's title. Bokeh does not wrap one for a phone, and HoloViews would fill in braces."""
    text = "\n".join(textwrap.fill(line, 41) for line in lines if line)
    return literal(text).replace("{", "{{").replace("}", "}}")


def capitalised(text: str) -> str:
    """A Greek letter is a symbol, and keeps its case."""
    return text[:1].upper() + text[1:] if text[:1].isascii() else text


def uncompiled_notes(subject: str, why: str) -> list[str]:
    """One sentence, or none if there is no `why`."""
    reason = why.replace("`", "")
    return [f"{subject} runs as plain Python, which is slower ({reason})."] if why else []
