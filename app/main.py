"""The entry point for `panel serve app`."""

from tdlab.server.pages import create_page

create_page().servable(location=False)  # it would add to the browser's history
