"""A disk cache that is damaged, or cannot be written, costs time and nothing else."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import tdcore as td
world = td.worlds.from_text("SFG")
run = td.Run(world, td.agents.RandomWalker(), episodes=3).finish()
print(run.compiled, run.step_count, td.solve(world, gamma=0.5).start_value)
"""


def output(script=SCRIPT, **variables):
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.long
def test_a_damaged_or_unwritable_cache(tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    expected = output(**cache)
    assert expected.startswith("True")
    for pattern in ("*.nbc", "*.nbi"):
        paths = list(tmp_path.rglob(pattern))
        assert paths
        for path in paths:
            path.write_bytes(path.read_bytes()[:40])
        assert output(**cache) == expected
    assert "saved" not in output(**cache, NUMBA_DEBUG_CACHE="1")  # it has been mended

    (tmp_path / "file").touch()  # not even root can make a folder inside a file
    nowhere = {"NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache")}
    assert output(**nowhere, NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator") == expected
