"""The files in `tdlab.assets`."""

import base64
import functools
import re
from importlib.resources import files
from pathlib import Path
from typing import Any

ASSETS = Path(str(files("tdlab.assets")))
FOLDER_OF = {".js": "js", ".css": "css", ".html": "templates"}
SIBLING_IMPORT = re.compile(r'\bfrom "\./([\w-]+\.js)"')


def path(name: str) -> Path:
    return ASSETS / FOLDER_OF.get(Path(name).suffix, "") / name


@functools.cache
def text(name: str) -> str:
    return path(name).read_text(encoding="utf-8")


def module(name: str) -> tuple[str, dict[Any, dict[str, str]]]:
    """A script as a `JSComponent`'s `_esm` and `_importmap`. It may import `from "./other.js"`.

    The modules travel in the import map, so they need no route, prefix or login of their own.
    """
    names = [name]
    for each in names:  # the list grows as imports are found
        names += sorted(set(SIBLING_IMPORT.findall(text(each))) - set(names))
    imports = {f"tdlab/{each}": _data_url(each) for each in names}
    return f'export * from "tdlab/{name}"', {"imports": imports}


def _data_url(name: str) -> str:
    source = SIBLING_IMPORT.sub(r'from "tdlab/\1"', text(name))  # such a URL has no siblings
    source += f"//# sourceURL=tdlab:///{name}"  # its name in stack traces
    return f"data:text/javascript;base64,{base64.b64encode(source.encode()).decode()}"
