"""The yardstick page: the same views, written the usual way with HoloViews streams.

Served by `panel serve`; the address gives the grid's size, as in ?width=15&height=10.
"""

import holoviews as hv
import numpy as np
import pandas as pd
import panel as pn

import tdcore as td

hv.extension("bokeh")
width, height = (int(pn.state.session_args[name][0]) for name in ("width", "height"))
world = td.worlds.GaussianGrid(width=width, height=height)
run = td.Run(world, td.agents.Sarsa(), episodes=100_000)
NAMES = ["length", "discounted_return", "epsilon"]
pipe = hv.streams.Pipe()
buffer = hv.streams.Buffer(pd.DataFrame(columns=["episode", *NAMES], dtype=float), index=False)
counter = pn.pane.HTML("0", css_classes=["frames"])


def marks(data):
    y, x = np.divmod(np.arange(width * height), width)
    arrows = hv.VectorField((x, y, np.pi * (1 - run.q.argmax(axis=1) / 2), np.ones(len(x))))
    paths = hv.Path([(path % width, path // width) for path in run.paths(5)])
    return arrows * paths


def tick():
    episode = next(run.episodes())
    row = {"episode": [episode.episode]} | {name: run.history[name][-1:] for name in NAMES}
    pipe.send(episode)
    buffer.send(pd.DataFrame(row, dtype=float))
    counter.object = str(episode.episode + 1)


def curve(name):
    plot = hv.DynamicMap(lambda data: hv.Curve(data, "episode", name), streams=[buffer])
    return plot.opts(width=330, height=220)


surface = hv.Image((range(width), range(height), world.grid.surface)).opts(colorbar=True)
grid = (surface * hv.DynamicMap(marks, streams=[pipe])).opts(width=660, height=500)
pn.Row(pn.Column(counter, grid), pn.Column(*map(curve, NAMES))).servable()
pn.state.onload(lambda: pn.state.curdoc.add_periodic_callback(tick, 10))
