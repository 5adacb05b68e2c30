"""A page for each tab that connects."""

import panel as pn
import panel_material_ui as pmui
from panel.io.resources import get_dist_path

from tdlab.page.dashboard import Dashboard
from tdlab.server.housekeeping import HOUSEKEEPER, freeze_what_lives


def create_page() -> pmui.Page:
    pn.extension("mathjax")  # unlike KaTeX, it needs no fonts from another host
    document = pn.state.curdoc
    assert document is not None, "the page needs a Panel server"
    # Panel sets this when it writes the HTML. A document that is made for the websocket would be
    # without it, and its stylesheets would come from a CDN.
    document.template_variables["dist_url"] = get_dist_path()
    page = Dashboard(document).page
    pn.state.onload(freeze_what_lives)
    HOUSEKEEPER.look_after(document)
    return page
