"""What a server accepts from a page, a link or an upload. The library's own limits are wider."""

from tdcore.settings import Settings
from tdcore.worlds import World

LARGEST_SIDE = 100
MOST = {
    "episodes": 4_000_000,  # whose history takes 170 MB
    "horizon": 20_000,
    "n": 128,
    "planning_steps": 200,
    "most_sweeps": 100_000,
    "gambles": 16,
    "length": LARGEST_SIDE - 2,
    **dict.fromkeys(("width", "height", "size"), LARGEST_SIDE),
}


def check_settings(settings: Settings) -> None:
    for name, value in settings.values().items():
        if name in MOST and isinstance(value, int | float) and value > MOST[name]:
            raise ValueError(f"on this server {name} can be at most {MOST[name]:,}, not {value:,}")
    grid = settings.grid if isinstance(settings, World) else None
    if grid and max(grid.width, grid.height) > LARGEST_SIDE:
        raise ValueError(
            f"the page shows at most {LARGEST_SIDE} × {LARGEST_SIDE} cells, "
            f"not {grid.width} × {grid.height}"
        )
