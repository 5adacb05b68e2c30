"""The tabs. A line in `TABS` puts one in the page."""

from tdlab.page.tabs.base import Desk, Tab
from tdlab.page.tabs.curves import CurvesTab
from tdlab.page.tabs.edit import EditTab
from tdlab.page.tabs.inspect import InspectTab
from tdlab.page.tabs.lessons import LessonsTab
from tdlab.page.tabs.share import ShareTab
from tdlab.page.tabs.study import StudyTab

TABS: dict[str, type[Tab]] = {
    tab.title: tab for tab in (CurvesTab, InspectTab, EditTab, StudyTab, LessonsTab, ShareTab)
}
