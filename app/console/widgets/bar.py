"""The bar at the top of every page: the links to the pages, and what the console is doing."""

from typing import NamedTuple

from nicegui import ui

from .basic import Redrawn, box

PAGE_TITLES = {
    "/": "Bench",
    "/process": "Process",
    "/painting": "Painting",
    "/coatings": "Coatings",
    "/masters": "Masters",
}


class Activity(NamedTuple):
    """Work under way on the page at `path`. `tone` is the class that colours its dot."""

    path: str
    text: str
    tone: str = "busy"


class Bar:
    def __init__(self, current_path: str, folder_name: str) -> None:
        with box("bar", "header"):
            ui.label("spectrarig").classes("brand")
            with box("pages", "nav"):
                for path, title in PAGE_TITLES.items():
                    link = ui.link(title, path)
                    if path == current_path:
                        link.props("aria-current=page")
            ui.label(folder_name).classes("folder")
            self.simulated = ui.label("Simulated data").classes("badge")
            self.activities = Redrawn(_draw_activities, "activity")
        self.simulated.visible = False


def _draw_activities(activities: list[Activity]) -> None:
    for path, text, tone in activities or [Activity("/", "Idle", "")]:
        ui.link(text, path).classes(f"state {tone}").props("role=status")
