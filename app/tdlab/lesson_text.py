"""Finds a lesson's heading and its `try` blocks, by reading it as Markdown."""

import re

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(?!\s*\n)(.*?)^\1[ \t]*$", re.M | re.S)
GIVEN_TITLE = re.compile(r"^title[ \t]*[:=][ \t]*[\"']?(.+?)[\"']?[ \t]*$", re.M)
COMMENT = re.compile(r"<!--.*?-->", re.S)
WITH_HTML, AS_SHOWN = (
    MarkdownIt("commonmark", {"html": html}).use(dollarmath_plugin, allow_digits=False)
    for html in (True, False)
)


def _without_comments(text: str) -> str:
    """The page shows HTML as text, so a comment would be read out. One in code is meant to be."""
    lines = text.split("\n")
    for token in reversed(WITH_HTML.parse(text)):
        if token.map and any(each.type.startswith("html") for each in token.children or [token]):
            place = slice(*token.map)
            lines[place] = [COMMENT.sub("", "\n".join(lines[place]))]
    return "\n".join(lines)


def _take_heading(text: str) -> tuple[str, str]:
    """The first of the highest headings, and the text without it."""
    tokens, lines = AS_SHOWN.parse(text), text.split("\n")
    headings = [
        (token.tag, token.map, tokens[index + 1].content)
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.map and not token.level
    ]
    if not headings:
        return "", text
    _, (first, end), words = min(headings)
    return " ".join(words.split()), "\n".join([*lines[:first], "", *lines[end:]])


def split(text: str) -> tuple[str, list[str]]:
    """The title, if it has one, and then Markdown and the insides of `try` blocks by turns."""
    front = FRONT_MATTER.match(text)
    given = GIVEN_TITLE.search(front[2]) if front else None
    heading, text = _take_heading(_without_comments(text[front.end() if front else 0 :]))

    lines, parts, done = text.split("\n"), [], 0
    for token in AS_SHOWN.parse(text):
        if token.type == "fence" and token.info.strip() == "try" and token.map:
            parts += ["\n".join(lines[done : token.map[0]]), token.content]
            done = token.map[1]
    return heading or (given[1] if given else ""), [*parts, "\n".join(lines[done:])]
