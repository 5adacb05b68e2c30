"""The Study tab: many seeds of whatever the sidebar describes."""

from tdlab.page.tabs.study.tab import StudyTab
