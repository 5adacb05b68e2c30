"""A tab's work as the part of its address after the #.

It begins as a link does. What a link has no place for follows, and the library ignores it.
"""

import contextlib
from dataclasses import replace
from urllib.parse import parse_qs, urlencode

from tdcore import Document, Experiment, RunSettings
from tdcore.agents import RandomWalker
from tdcore.experiments import files
from tdcore.worlds import World
from tdlab import limits, materials
from tdlab.playback.work import FIRST_TAB, STUDY_TAB, StudyChoices, Work


def _packed(document: Document) -> str:
    return document.fragment().removeprefix("x=")


def _at(work: Work) -> str:
    counts = work.position if isinstance(work.position, tuple) else [work.position]
    return "at=" + ",".join(map(str, counts))


def link(work: Work) -> str:
    """For someone else, who needs no open tab or unused study."""
    return f"{replace(work.document(), position=None).fragment()}&{_at(work)}"


def place(work: Work) -> str:
    """The part that changes as the run goes on."""
    wound = f"&to={work.furthest}" if work.furthest else ""
    return f"{_at(work)}{wound}&{'play' if work.playing else 'pause'}"


class AddressWriter:
    """Writes the part before `place`. A long experiment is slow to pack, so the last is kept."""

    def __init__(self) -> None:
        self._packed: dict[str, tuple[Document, str]] = {}

    def _pack(self, name: str, document: Document) -> str:
        kept = self._packed.get(name)  # read once, as the thread that opens a link writes too
        if kept is None or kept[0] != document:
            kept = self._packed[name] = document, _packed(document)
        return kept[1]

    def write_drafts(self, worlds: list[World]) -> list[str]:
        """A link's fragment for each, unless it is of a kind that has left its file."""
        fragments = []
        for world in worlds:
            document = Document(Experiment(world, RandomWalker(), RunSettings()))
            with contextlib.suppress(ValueError):
                fragments.append(f"x={self._pack(world.title, document)}")
        return fragments

    def write(self, work: Work) -> str:
        shared = replace(work.document(), position=None)
        parts = {"x": self._pack("x", shared)}
        if work.study:
            with contextlib.suppress(ValueError):  # the choices make no study
                plan = work.plan()
                if work.row_of:
                    parts["row_of"] = self._pack("row_of", work.row_of)
                elif not shared.study:
                    parts["study"] = self._pack("study", Document(work.experiment, study=plan))
                if plan != work.study.conducted:
                    parts["draft"] = "1"
        if work.tab != FIRST_TAB:
            parts["tab"] = work.tab
        if work.presenting:
            parts["presenting"] = "1"
        parts |= {"lesson": work.lesson, "racer": str(work.racer or "")}
        return urlencode({name: text for name, text in parts.items() if text})


def read_draft(fragment: str) -> World:
    limits.check_document(document := files.read_fragment(fragment))
    return document.experiment.world


def _count(text: str, most: int) -> int:
    return min(int(text), most) if text.isdecimal() and len(text) < 20 else 0


def read(address: str) -> Work:
    """Raises ValueError if it is damaged, or beyond the server's limits."""
    fields = parse_qs(address.removeprefix("#"), keep_blank_values=True)
    parts = {name: values[0] for name, values in fields.items()}
    if "x" not in parts:
        return Work(materials.first_experiment())
    limits.check_document(document := files.read_fragment(address))
    work = Work.of(document)
    if packed := parts.get("row_of") or parts.get("study"):
        other = files.read_fragment(f"x={packed}")
        if other.study and "row_of" in parts:
            limits.check_document(other)
            work = replace(work, study=StudyChoices.of(other), row_of=other)
        elif other.study:
            work = replace(work, study=StudyChoices.of(other))
    if work.study:
        work = replace(work, study=work.study.suited_to(_studied(work)))
        conducted = None if "draft" in parts else work.plan()
        work = replace(work, study=work.study and replace(work.study, conducted=conducted))
    tab, furthest = parts.get("tab", work.tab), _count(parts.get("to", ""), 10**15)
    return replace(
        work,
        furthest=furthest if furthest > work.step else 0,
        playing=tab != STUDY_TAB and ("play" in parts or (work.playing and "pause" not in parts)),
        study=work.study or (StudyChoices() if tab == STUDY_TAB else None),
        studying=work.studying or tab == STUDY_TAB,
        tab=tab,
        lesson=parts.get("lesson", ""),
        racer=_count(parts.get("racer", ""), len(work.experiment.rivals)),
        presenting="presenting" in parts,
    )


def _studied(work: Work) -> Experiment:
    return work.row_of.experiment if work.row_of else work.current
