"""A tab's earlier and undone work."""

import secrets

from tdlab.playback.work import Work

LONGEST = 100


class History:
    """Each entry has a key, by which the browser's own history refers to it."""

    def __init__(self, work: Work) -> None:
        self._entries: dict[str, Work] = {}
        self.key = ""
        self.add(work)

    @property
    def present(self) -> Work:
        return self._entries[self.key]

    def amend(self, work: Work) -> None:
        self._entries[self.key] = work

    def add(self, work: Work) -> None:
        """It follows the present, in place of whatever was undone."""
        keys = list(self._entries)
        kept = keys[: keys.index(self.key) + 1][1 - LONGEST :] if keys else []
        self.key = secrets.token_hex(6)
        self._entries = {key: self._entries[key] for key in kept} | {self.key: work}

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def beside(self, by: int) -> str | None:
        """The key of the entry before the present, or after it."""
        keys = list(self._entries)
        place = keys.index(self.key) + by
        return keys[place] if 0 <= place < len(keys) else None
