"""A button that takes a file. Panel's sends it in several messages, and can lose it."""

import base64
from collections.abc import Callable

import param
from bokeh.core import properties
from bokeh.model import DataModel
from panel.custom import JSComponent

from tdlab import asset_files


class Parcel(DataModel):
    contents = properties.String("")  # a count, and the file in base 64


class FileButton(JSComponent):
    """Its one tag is a `Parcel`."""

    label = param.String()
    most_bytes = param.Integer()

    _esm, _importmap = asset_files.module("file_button.js")
    _stylesheets = [asset_files.text("file_button.css")]  # noqa: RUF012


def file_button(label: str, most_bytes: int, receive: Callable[[bytes], None]) -> FileButton:
    """A larger file arrives cut to one byte more than `most_bytes`."""
    parcel = Parcel()
    parcel.on_change(
        "contents", lambda attr, old, new: receive(base64.b64decode(new.partition(":")[2]))
    )
    return FileButton(label=label, most_bytes=most_bytes, tags=[parcel], margin=4)
