"""Results as CSV."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tdcore import Run, StudyResult
from tdcore.planning import Sweep
from tdcore.worlds import World

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _inert(value: Any) -> Any:
    """A spreadsheet would take such text for a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def as_csv(frame: pd.DataFrame) -> str:
    texts = {
        name: frame[name].map(_inert) for name in frame.select_dtypes(exclude=["number", "bool"])
    }
    return frame.assign(**texts).to_csv(index=False, lineterminator="\n")


def _study_csv(result: StudyResult, frame: pd.DataFrame) -> str:
    """One of the result's frames. A swept value that is off would be a blank, as if unknown."""
    swept = [name for name in result.swept_columns if frame[name].isna().any()]
    return as_csv(frame.astype(dict.fromkeys(swept, object)).fillna(dict.fromkeys(swept, "none")))


def summary_csv(result: StudyResult) -> str:
    """A row for each setting, with its means and their intervals."""
    return _study_csv(result, result.to_frame())


def curves_csv(result: StudyResult) -> str:
    return _study_csv(result, result.curves_frame())


def _stacked(frames: list[pd.DataFrame], names: list[str]) -> pd.DataFrame:
    for frame, name in zip(frames, names, strict=True):
        if len(frames) > 1:
            frame.insert(0, "agent", name)
    return pd.concat(frames)


def history_frame(runs: list[Run], names: list[str]) -> pd.DataFrame:
    """Episodes count from 1, as on the page."""
    frames = [pd.DataFrame({"episode": 1 + np.arange(run.episode)} | run.history) for run in runs]
    return _stacked(frames, names)


def _pairs(world: World) -> tuple[dict[str, Any], Any, Any]:
    """The columns that say which state and action a row is of, and their numbers."""
    # An ending of a grid has its rows. Elsewhere its idle action would go by another's name.
    listed = world.offered & (world.standable if world.grid else world.acting)[:, None]
    states, actions = np.nonzero(listed)
    columns: dict[str, Any] = {"state": states}
    if world.state_names is not None:
        columns["state_name"] = [world.state_name(each) for each in states.tolist()]
    if world.grid:
        columns["y"], columns["x"] = np.divmod(states // world.grid.sheets, world.grid.width)
    columns["action"] = actions
    columns["move"] = [world.action_name(s, a) for s, a in np.argwhere(listed).tolist()]
    return columns, states, actions


def _values(run: Run) -> pd.DataFrame:
    columns, states, actions = _pairs(run.current_world)
    if run.fixed_policy is None:
        columns["q" if run.agent.learns_q else "h"] = run.q[states, actions]
    if run.v is not None:
        columns["v"] = run.v[states]
    return pd.DataFrame(columns | {"visits": run.visits[states, actions]})


def values_frame(runs: list[Run], names: list[str]) -> pd.DataFrame:
    return _stacked([_values(run) for run in runs], names)


def planned_frame(world: World, sweep: Sweep) -> pd.DataFrame:
    columns, states, actions = _pairs(world)
    q, policy = sweep.q[states, actions], sweep.policy[states, actions]
    return pd.DataFrame(columns | {"q": q, "v": sweep.v[states], "policy": policy})


def sweeps_frame(changes: Sequence[float], start_values: Sequence[float]) -> pd.DataFrame:
    columns = {"largest_change": np.array(changes), "start_value": np.array(start_values)}
    return pd.DataFrame({"sweep": 1 + np.arange(len(changes))} | columns)
