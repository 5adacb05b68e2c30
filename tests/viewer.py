"""A stand-in for the browser."""

import queue
from dataclasses import replace

from tdlab.display import Display
from tdlab.playback.player import Player

LASTING = ("scene", "layer", "charts")


class Viewer:
    def __init__(self, experiment, **display):
        self.frames, self.latest = queue.Queue(), {}
        self.player = Player(Display(**{"interval": 10} | display), self.frames.put)
        self.player.load(experiment)

    def __enter__(self):
        self.player.thread.start()
        return self

    def until(self, wanted):
        """The first frame with this text in its status, or that passes this check.

        Parts that a frame leaves unchanged are filled in.
        """
        while True:
            frame = self.frames.get(timeout=60)
            self.player.acknowledge(frame.picture.get("sequence", 0))
            self.latest |= {name: part for name in LASTING if (part := getattr(frame, name))}
            frame = replace(frame, **self.latest)
            status = " ".join([frame.picture["status"], *frame.picture.get("notes", [])])
            frame.picture |= frame.picture.get("lanes", [{}])[0]
            if isinstance(wanted, str) and wanted in status:
                return frame
            assert "The run stopped" not in status
            if callable(wanted) and "state" in frame.picture and wanted(frame):
                return frame

    def q(self):
        answer = queue.Queue()
        self.player.inspect(lambda activity: answer.put(activity.run.q.copy()))
        return answer.get(timeout=60)

    def __exit__(self, *_):
        self.player.close()
        self.player.thread.join(60)
        assert not self.player.thread.is_alive()
