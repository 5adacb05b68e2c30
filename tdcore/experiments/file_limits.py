"""How large an experiment may be. Whatever is written within some limits is read within them."""

from typing import NamedTuple


class Limits(NamedTuple):
    bytes: int
    changes: int
    characters: int  # of all the changes' texts, once their edits are made

    def require(self, **counts: int) -> None:
        words = {
            "bytes": f"take at most {self.bytes // 10**6:,} MB",
            "changes": f"have at most {self.changes:,} changes",
            "characters": f"have at most {self.characters // 10**6:,} MB of maps in its changes",
        }
        for name, count in counts.items():
            if count > getattr(self, name):
                raise ValueError(f"an experiment can {words[name]}")


FROM_BROWSER = Limits(2_000_000, 1000, 64_000_000)
FROM_DISK = Limits(10**9, 10**7, 10**10)
