"""Stand-ins for students. Each is a real websocket that speaks as the page's script does.

The students share the machine with the server, and do not draw.
"""

import asyncio
import itertools
import json
import re
import time

import psutil
from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

import tdcore as td
from tdlab import materials

DEFAULT = materials.first_experiment()
LESSON = td.Document(DEFAULT.with_settings({"episodes": 100_000}), display={"interval": 50})


class Student:
    def __init__(self):
        self.frames, self.state, self.watching = 0, "", True
        self.longest_wait, self._heard_at = 0.0, time.perf_counter()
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
        self.open(document.fragment(), loading=True)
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

    def open(self, fragment, loading=False):
        self.say("opened", json.dumps([next(self._numbers), f"#{fragment}", "", loading]))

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
                if state := re.search(r'state\\": \\"(\w+)', text):  # a notice has none
                    self.state = state[1]
                self.frames += 1
                before, self._heard_at = self._heard_at, time.perf_counter()
                self.longest_wait = max(self.longest_wait, self._heard_at - before)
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
