"""The entry point for `panel serve app`."""

from tdlab.dashboard import create_page

create_page().servable()
