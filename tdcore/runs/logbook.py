"""Reads the episodes' scores and paths out of a run's log."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdcore.runs.situation import Situation
from tdcore.worlds.base import UNKNOWN_SUCCESS


class UnknownColumn(KeyError, ValueError):
    __str__ = ValueError.__str__


class Columns(dict[str, NDArray[Any]]):
    def __missing__(self, name: str) -> NDArray[Any]:
        raise UnknownColumn(UNKNOWN_SUCCESS) if name == "success" else KeyError(name)


def _require_whole(now: Situation) -> None:
    if now.machine.log.cursor.forgotten:
        raise ValueError("this run is too long to keep its history: measure it from its values")


def history(now: Situation) -> Columns:
    _require_whole(now)
    kept = now.machine.log.history
    names = ["length", "return", "discounted_return", "terminated", "success"]
    columns = dict(zip(names, kept, strict=False))
    if now.settings.test_episodes:
        columns["test_return"] = kept.test_total
        columns["test_discounted_return"] = kept.test_discounted_total
    if len(kept.regret):
        columns |= {"optimal_actions": kept.optimal_actions, "regret": kept.regret}
    columns |= zip(now.agent.schedules(), (kept.alpha, kept.exploration), strict=False)
    if not now.world.knows_success:
        del columns["success"]
    return Columns({name: column[: now.episode] for name, column in columns.items()})


def episode_length(now: Situation) -> int:
    log = now.machine.log
    if log.cursor.length or not now.episode:
        return int(log.cursor.length)
    return int(log.history.length[now.episode - 1 - log.cursor.forgotten])


def successes(now: Situation) -> int:
    if not now.world.knows_success:
        raise ValueError(UNKNOWN_SUCCESS)
    return int(now.machine.log.cursor.successes)


def total_reward(now: Situation) -> float:
    _require_whole(now)
    log = now.machine.log
    under_way = log.cursor.total if log.cursor.length else 0.0
    return float(log.history.total[: now.episode].sum() + under_way)


def paths(now: Situation, count: int) -> list[NDArray[np.int64]]:
    _require_whole(now)
    log = now.machine.log
    under_way, trail = int(log.cursor.length), log.trail
    lengths = log.history.length[max(now.episode - count, 0) : now.episode].tolist()
    end = now.step_count + now.episode
    if under_way:
        lengths.append(under_way)
        end += 1

    oldest = end - len(trail)
    found: list[NDArray[np.int64]] = []
    for length in lengths[::-1][:count]:
        if end <= oldest:
            break
        marks = np.arange(max(end - length - 1, oldest), end)
        found.insert(0, trail[marks % len(trail)].astype(np.int64))
        end -= length + 1
    return found
