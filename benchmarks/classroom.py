"""A class on one server. Each student is a real websocket that speaks as the page's script does.

The students share the machine with the server, and do not draw.
"""

import asyncio
import itertools
import json
import re
import statistics
import sys
import time
from dataclasses import replace

import numpy as np
import psutil
from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

import tdcore as td
from harness import TDLAB, Server
from tdlab import materials

SECONDS = 10
DEFAULT = materials.first_experiment()
LESSON = td.Document(DEFAULT.with_settings({"episodes": 100_000}), display={"interval": 50})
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


class Student:
    def __init__(self):
        self.frames, self.state, self.watching = 0, "", True
        self._numbers, self._news = itertools.count(), asyncio.Event()

    async def arrive(self, url, document):
        client = AsyncHTTPClient()
        page = (await client.fetch(url, request_timeout=120)).body.decode()
        for path in re.findall(r'<script[^>]* src="([^":]+)"', page):
            await client.fetch(
                url + path.lstrip("/"), request_timeout=120, decompress_response=False
            )
        token = re.search(r'"token":\s*"([^"]+)"', page)[1]
        request = HTTPRequest(
            url.replace("http", "ws") + "ws", headers={"Origin": url[:-1]}, request_timeout=120
        )
        self._socket = await websocket_connect(request, subprotocols=["bokeh", token])
        await self._socket.read_message()  # the server's greeting
        self._send("PULL-DOC-REQ", {})
        found = None
        while not found:
            text = await self._socket.read_message()
            found = isinstance(text, str) and re.search(r'Channel", ?"id": ?"([^"]+)"', text)
        self._channel = found[1]
        self.say("opened", json.dumps([1, f"#{document.fragment()}"]))
        ready = {"type": "event", "name": "document_ready", "values": {"type": "map"}}
        self._send(
            "PATCH-DOC",
            {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": ready}]},
        )
        self._listening = asyncio.create_task(self._listen())
        await self.until(lambda: self.frames > 1 or self.state == "Finished")
        return self

    def _send(self, kind, content):
        for part in ({"msgid": str(next(self._numbers)), "msgtype": kind}, {}, content):
            self._socket.write_message(json.dumps(part))

    def say(self, name, value):
        event = {"kind": "ModelChanged", "model": {"id": self._channel}, "attr": name, "new": value}
        self._send("PATCH-DOC", {"events": [event]})

    async def _listen(self):
        while (text := await self._socket.read_message()) is not None:
            if (
                self.watching
                and isinstance(text, str)
                and (found := re.search(r'sequence\\": (\d+)', text))
            ):
                self.state = re.search(r'state\\": \\"(\w+)', text)[1]
                self.frames += 1
                self.say("painted", int(found[1]))
                self._news.set()

    async def until(self, condition):
        while not condition():
            self._news.clear()
            await asyncio.wait_for(self._news.wait(), 120)

    async def time_a_pause(self, after):
        await asyncio.sleep(after)
        began = time.perf_counter()
        self.say("key", f"{next(self._numbers)}: ")
        await self.until(lambda: self.state == "Paused")
        delay = time.perf_counter() - began
        self.say("key", f"{next(self._numbers)}: ")
        return delay

    def leave(self):
        self.watching = False
        self._socket.close()


def family(server):
    parent = psutil.Process(server.process.pid)
    return [
        parent,
        *(each for each in parent.children(recursive=True) if each.status() != "zombie"),
    ]


def memory(server):
    return sum(each.memory_full_info().pss for each in family(server)) / 1e6


async def busyness(server, seconds):
    def used():
        return sum(sum(each.cpu_times()[:2]) for each in family(server))

    before = used()
    await asyncio.sleep(seconds)
    return (used() - before) / seconds


async def gather(server, count, document=LESSON):
    return await asyncio.gather(*(Student().arrive(server.url, document) for _ in range(count)))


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
    }
    for name in sys.argv[2:] or jobs:
        with Server((TDLAB, "serve", "--no-browser", "--processes", processes)) as server:
            await asyncio.sleep(5)
            await jobs[name](server)
            assert "Traceback" not in server.log(), server.log()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1] if sys.argv[1:] else "2"))
