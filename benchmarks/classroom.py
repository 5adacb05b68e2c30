"""A class on one server."""

import asyncio
import statistics
import sys
import time
from dataclasses import replace

import numpy as np
from tornado.httpclient import AsyncHTTPClient

import bystanders
import tdcore as td
from harness import TDLAB, Server
from students import LESSON, Student, busyness, gather, memory
from tdlab import materials

SECONDS = 10
HEAVIEST = td.Document(
    td.Experiment(
        td.worlds.GaussianGrid(width=100, height=100),
        td.agents.DynaQ(planning_steps=200),
        td.RunSettings(episodes=4_000_000, horizon=20_000),
    ),
    display={
        "pace": "fast",
        "interval": 10,
        "layer": "error",
        "routes": True,
        "exact_curves": True,
    },
)
LARGEST_STUDY = materials.by_name()["figure-6-3-interim"]


async def lesson(server, count, others=(), remark=""):
    began = time.perf_counter()
    students = await gather(server, count)
    opened = time.perf_counter() - began
    extras = [await Student().arrive(server.url, document) for document in others]
    await asyncio.sleep(5)
    before = [each.frames for each in students]
    await asyncio.sleep(SECONDS)
    rates = [(each.frames - old) / SECONDS for each, old in zip(students, before, strict=True)]
    pauses = await asyncio.gather(
        *(each.time_a_pause(8 * i / count) for i, each in enumerate(students))
    )
    print(
        f"| {count}{remark} | {opened:.0f} s "
        f"| {statistics.median(rates):.1f} (slowest {min(rates):.1f}) "
        f"| {np.percentile(pauses, 95):.2f} s | {memory(server):,.0f} MB |",
        flush=True,
    )
    for each in (*students, *extras):
        each.leave()


async def absences(server):
    for how in ("hidden", "closed"):
        students = [await Student().arrive(server.url, each) for each in (HEAVIEST, LARGEST_STUDY)]
        busy = await busyness(server, 6)
        for each in students:
            each.watching = False
            if how == "closed":
                each.leave()
        await asyncio.sleep(2)
        idle = await busyness(server, 2)
        print(f"Two heavy tabs use {busy:.0%} of a core; 2 s after they are {how}, {idle:.0%}.")
        for each in students:
            each.leave()


async def comings_and_goings(server):
    levels = [memory(server)]
    for rounds in (1, 10, 10):
        for _ in range(rounds):
            for each in await gather(server, 20, replace(LESSON, display={"pace": "fast"})):
                each.leave()
        await asyncio.sleep(15)
        levels.append(memory(server))
    print(
        "Memory is {:.0f} MB at first, {:.0f} MB once 20 tabs have come and gone, "
        "{:.0f} MB after 200 more, and {:.0f} MB after another 200.".format(*levels)
    )


async def main(processes):
    AsyncHTTPClient.configure(None, max_clients=100)
    print(
        "| students | all have a page after | frames a second | Pause, 95th percentile | memory |"
    )
    print("|---" * 5 + "|")
    jobs = {
        "20": lambda server: lesson(server, 20),
        "60": lambda server: lesson(server, 60),
        "120": lambda server: lesson(server, 120),
        "heavy": lambda server: lesson(
            server, 20, (HEAVIEST, LARGEST_STUDY), ", and the largest run and study"
        ),
        "studying": lambda server: lesson(
            server, 20, [LARGEST_STUDY] * 20, ", and 20 more with that study"
        ),
        "absences": absences,
        "churn": comings_and_goings,
        "bystanders": bystanders.beside_a_class,
        "leavings": bystanders.leavings,
    }
    flags = ("--processes", processes, "--agents", bystanders.stuck_agent_file())
    for name in sys.argv[2:] or jobs:
        with Server((TDLAB, "serve", "--no-browser", *flags)) as server:
            await asyncio.sleep(5)
            await jobs[name](server)
            assert "Traceback" not in server.log(), server.log()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1] if sys.argv[1:] else "2"))
