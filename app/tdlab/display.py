"""Settings that change what is shown, and never what is learned."""

from tdcore.settings import Choice, Integer, Settings, Switch


class Display(Settings):
    title = "Display"

    pace = Choice(
        "episode",
        options={
            "step": "After every step",
            "episode": "After every episode",
            "fast": "As fast as possible",
        },
        label="Update",
        doc="How much the agent learns between one picture and the next.",
    )
    interval = Integer(
        100,
        bounds=(10, 2000),
        label="Display interval (ms)",
        doc="The time between pictures. It grows if the browser cannot keep up.",
    )
    paths = Integer(
        5,
        bounds=(0, 20),
        step=1,
        label="Paths shown",
        doc="How many of the latest episodes are drawn. Older ones are fainter.",
    )
    arrows = Switch(True, label="Q arrows", doc="Show each cell's action values as arrows.")
