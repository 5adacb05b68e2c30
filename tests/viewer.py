"""A stand-in for the page and the browser."""

import queue
from dataclasses import replace

from tdlab.display import Display
from tdlab.frames.stage import TabStage
from tdlab.page.sidebar import Sidebar
from tdlab.page.widgets.controls import each_of
from tdlab.playback import addresses
from tdlab.playback.session import Session
from tdlab.playback.work import Work

LASTING = ("scene", "layer", "charts")


class Viewer:
    """The session's news is delivered only while the viewer waits for something."""

    def __init__(self, experiment, **display):
        self._mail, self._delayed, self._frames, self.latest = queue.Queue(), [], [], {}
        self.session = Session(TabStage(), self._post, self._show_work, self._frames.append)
        self.player, self._sidebar = self.session.player, Sidebar(self.session)
        work = Work(experiment, display=Display(**{"interval": 10} | display))
        self.session.take_up(work, forget_present=True)

    def _post(self, callback, *arguments):
        self._mail.put((callback, arguments))

    def _show_work(self, work):
        shown = each_of(self._sidebar.controls(work))
        self.controls = {each.label: each for each in shown if each.choose}

    def __enter__(self):
        self.player.thread.start()
        return self

    @property
    def work(self):
        return self.session.work

    def choose(self, label, choice=True):
        self.controls[label].choose(choice)

    def next_frame(self):
        while not self._frames:
            delayed = self._delayed
            callback, arguments = delayed.pop(0) if delayed else self._mail.get(timeout=60)
            callback(*arguments)
        return self._frames.pop(0)

    def until(self, wanted):
        """The first frame with this text in its status, or that passes this check.

        Parts that a frame leaves unchanged are filled in.
        """
        while True:
            frame = self.next_frame()
            self.player.acknowledge(frame.picture["sequence"])
            self.latest |= {name: part for name in LASTING if (part := getattr(frame, name))}
            frame = replace(frame, **self.latest)
            status = " ".join([frame.picture["status"], *frame.picture["notes"]])
            frame.picture |= frame.picture.get("lanes", [{}])[0]
            if isinstance(wanted, str) and wanted in status:
                return frame
            if callable(wanted) and "state" in frame.picture and wanted(frame):
                return frame
            assert "The run stopped" not in status or self.session.reported < self.session.revision

    def settle(self):
        """The frame in which everything that was asked for is done, and the run stands still."""
        session = self.session
        self.player.look()  # for a frame, even if nothing was asked
        return self.until(
            lambda frame: (
                session.reported == session.revision and frame.picture["state"] != "Playing"
            )
        )

    def leave_a_frame_on_its_way(self):
        self.player.look()
        self._delayed.append(self._mail.get(timeout=60))

    def look(self, read):
        answer = queue.Queue()
        self.player.inspect(lambda activity: answer.put(read(activity)))
        return answer.get(timeout=60)

    def q(self):
        return self.look(lambda activity: activity.run.q.copy())

    def address(self):
        return f"#{addresses.AddressWriter().write(self.work)}&{addresses.place(self.work)}"

    def reload(self):
        self.session.take_up(addresses.read(self.address()), forget_present=True)

    def __exit__(self, *_):
        self.player.close()
        self.player.thread.join(60)
        assert not self.player.thread.is_alive()
