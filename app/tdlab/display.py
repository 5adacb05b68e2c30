"""Settings of the page itself. Changing one never restarts or alters the run."""

from tdcore import Experiment
from tdcore.agents import PredictionAgent
from tdcore.settings import Choice, Integer, Settings, Switch
from tdcore.worlds import World

DRAWN_IN = {"paths": ("grid", "axes"), "arrows": ("grid", "graph")}  # scenes


def kind_of_scene(world: World) -> str:
    """Without making a grid, which can be slow."""
    return "grid" if world.outline.shape else world.scene.kind


class Display(Settings):
    title = "Display"

    pace = Choice(
        "episode",
        options={
            "step": "After every step",
            "episode": "After every episode",
            "hundredth": "After every 1% of the run",
            "fast": "As fast as possible",
        },
        group="Pace",
        label="Update",
        doc="How much the agent learns between one picture and the next.",
    )
    interval = Integer(
        100,
        bounds=(10, 2000),
        group="Pace",
        label="Display interval (ms)",
        doc="The time between pictures. It grows if the browser cannot keep up.",
    )
    keep_learning = Switch(
        False,
        group="Pace",
        label="Keep learning",
        doc="Apply changes of α, ε, rewards or walls to the running agent, instead of restarting.",
    )
    paths = Integer(
        5,
        bounds=(0, 20),
        step=1,
        label="Paths shown",
        doc="How many of the latest episodes are drawn. Older ones are fainter.",
    )
    arrows = Switch(True, label="Q arrows", doc="Show each cell's action values as arrows.")
    measure = Choice(
        "discounted_return",
        options={"discounted_return": "Discounted return", "return": "Total reward"},
        label="Return plot",
        doc="Whether an episode's rewards are discounted by γ, or simply added up.",
    )
    keep_runs = Switch(
        False,
        label="Keep earlier runs",
        doc="Each new run in this kind of world is drawn over the earlier ones, until cleared.",
    )
    policy_maps = Switch(
        False,
        label="Policy maps at the end",
        doc="When the run finishes, show its values and policies below the grid.",
    )
    layer = Choice(
        "reward",
        options={
            "reward": "Reward",
            "learned": "Learned value",
            "true": "True value",
            "q": "Learned Q, in wedges",
            "true_q": "True Q, in wedges",
            "error": "Error: learned − true",
            "visits": "Visits",
        },
        group="Exact answer",
        label="Colour the grid by",
        doc="The colours span the true values, and a learned value has the colour of an equal true "
        "one. The error has its own scale. Blue is positive, and orange negative.",
    )
    truth = Choice(
        "own",
        options={"own": "This agent's target policy", "optimal": "The optimal policy"},
        group="Exact answer",
        label="Compare with",
        doc="An agent reaches its target only if it keeps trying every action while α shrinks. "
        "Where it cannot even then, the return plot's legend says why.",
    )
    routes = Switch(
        False,
        group="Exact answer",
        label="Greedy and best routes",
        doc="Where the greedy policy leads now, beside where the true best one leads. Off a grid, "
        "the truly best actions are marked.",
    )
    mistakes = Switch(
        False,
        group="Exact answer",
        label="Mark wrong greedy actions",
        doc="Marks each visited cell in which a greedy action is not truly best.",
    )
    exact_curves = Switch(
        False,
        group="Exact answer",
        label="Exact learning curves",
        doc="Plot the value error, and the exact return of acting greedily, as learning goes on.",
    )

    def relevant_to(self, experiment: Experiment, agent: Settings) -> list[str]:
        """The settings that change how this experiment, and this agent in it, are shown."""
        idle: set[str] = set()
        world = experiment.world
        scene = kind_of_scene(world)
        idle |= {name for name, scenes in DRAWN_IN.items() if scene not in scenes}
        if not world.dynamics.solvable:
            idle |= {"truth", "routes", "mistakes", "exact_curves"}
        if experiment.rivals or experiment.planner:
            idle |= {"keep_learning", "keep_runs", "policy_maps", "truth", "exact_curves"}
        if experiment.planner:
            idle |= {"paths", "measure"}
        if isinstance(agent, PredictionAgent) and not experiment.planner:
            idle |= {"truth", "routes", "mistakes", "exact_curves"}
        return [name for name in self.declared() if name not in idle]
