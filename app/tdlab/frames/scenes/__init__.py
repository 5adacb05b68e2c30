"""An encoder for each kind of scene. The painters are listed in assets/js/board.js."""

from tdlab.frames.scenes.axes import AxesEncoder
from tdlab.frames.scenes.bars import BarsEncoder
from tdlab.frames.scenes.encoder import Encoder
from tdlab.frames.scenes.graph import GraphEncoder
from tdlab.frames.scenes.grid import GridEncoder
from tdlab.frames.scenes.listing import ListEncoder

ENCODERS: dict[str, type[Encoder]] = {
    "grid": GridEncoder,
    "graph": GraphEncoder,
    "axes": AxesEncoder,
    "bars": BarsEncoder,
    "list": ListEncoder,
}
