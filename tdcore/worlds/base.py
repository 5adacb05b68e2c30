"""A world is a table of dynamics and, apart from that, a way to draw it."""

import reprlib
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.backend.caching import cached_property
from tdcore.backend.marks import compilable
from tdcore.settings import Settings
from tdcore.worlds.grid import Cell, Grid
from tdcore.worlds.sampling import begin, move
from tdcore.worlds.scenes import Listing, Scene, scene_for
from tdcore.worlds.table import Table

if TYPE_CHECKING:
    import gymnasium

USERS_OWN = 99  # a `chapter` that comes last
UNKNOWN_SUCCESS = (
    "success is unknown in this world, as nothing says which endings are goals: give it goals=, "
    'or have its environment report info["is_success"]'
)


@compilable
def ended_at_goal(_instance: Any, goals: NDArray[np.bool_], state: int, terminated: bool) -> bool:
    return bool(terminated and goals[state])


@compilable
def stay_the_same(_instance: Any) -> None:
    pass


@compilable
def listed_regret(_instance: Any, regrets: NDArray[np.float64], state: int, action: int) -> float:
    return float(regrets[state, action])


class Dynamics(NamedTuple):
    """The functions through which the run loop uses a world's `instance()`."""

    begin: Callable[..., int]
    move: Callable[..., tuple[float, int, bool, bool]]
    succeeded: Callable[..., bool] = ended_at_goal  # asked after an episode's last step
    compilable: bool = True  # otherwise a compiled loop calls these functions in Python
    copyable: bool = True  # the instance keeps nothing that a checkpoint would miss
    solvable: bool = True  # the world has a `table`
    drawn: bool = False  # the instance is drawn for each seed, from a generator that it keeps
    drift: Callable[..., None] = stay_the_same  # after each step that is learned from
    regret: Callable[..., float] = listed_regret  # v* − q*, which the exact answer lists


class Outline(NamedTuple):
    """What a learner's arrays depend on."""

    states: int
    actions: int
    shape: tuple[int, ...] | None  # of the grid
    uneven: bytes = b""  # `offered`, unless every state has every action

    @classmethod
    def of_grid(cls, height: int, width: int, actions: int) -> "Outline":
        return cls(height * width, actions, (height, width))


class World(Settings):
    dynamics: Dynamics = Dynamics(begin, move)
    chapter: ClassVar[int] = 0  # of the book, by which menus are grouped
    source: ClassVar[Any] = None  # the `Source` that a user's world came from
    usual_gamma: ClassVar[float] = 0.99  # the page sets this when the world is chosen
    time_limit: int | None = None  # the horizon that the world suggests
    state_names: Sequence[Any] | None = None
    action_names: Sequence[Any] | None = None
    example_policy: Any = None  # the one that the book evaluates here, as an action for each state

    def __reduce__(self) -> Any:
        """A user's world travels to a worker as the text of its file."""
        if self.source is None:
            return super().__reduce__()
        return self.source.rebuild, (type(self).__name__, self.values())

    @cached_property
    def table(self) -> Table:
        raise NotImplementedError

    @cached_property
    def grid(self) -> Grid | None:
        """Its cells, if it has any."""
        return None

    @cached_property
    def scene(self) -> Scene:
        """How it is best seen."""
        return self.grid or (scene_for(self.table) if self.dynamics.solvable else Listing())

    def state_name(self, state: int) -> str:
        if self.state_names is not None:
            return str(self.state_names[state])
        return self.grid.state_name(state) if self.grid else f"state {state}"

    def action_name(self, state: int, action: int) -> str:
        if self.action_names is not None:
            return str(self.action_names[action])
        moves = self.grid.moves_in(state // self.grid.sheets) if self.grid else ()
        return moves[action].name if action < len(moves) else f"action {action}"

    @cached_property
    def change(self) -> "tuple[int, World] | None":
        """After how many steps of a run this world turns into which other."""
        return None

    @cached_property
    def offered(self) -> NDArray[np.bool_]:
        """Which actions each state has, (states, actions)."""
        return self.table.offered

    @property
    def action_counts(self) -> NDArray[np.int64]:
        """How many actions each state has, as the run loop reads it."""
        return self.offered.sum(axis=1)

    @cached_property
    def menus(self) -> NDArray[np.int64]:
        """For the run loop: row s begins with the actions of state s, if it lacks any.

        A last row has every action, in order. Where no state's have gaps, that is the only row.
        """
        offered = self.offered
        rows = offered if (offered[:, 1:] > offered[:, :-1]).any() else offered[:0]
        return np.argsort(~np.vstack([rows, np.ones(self.actions, bool)]), axis=1, kind="stable")

    @cached_property
    def acting(self) -> NDArray[np.bool_]:
        """The states in which a step can begin."""
        if not self.dynamics.solvable:
            return self.grid.acting if self.grid else self.standable
        return (self.grid.acting if self.grid else ~self.table.idle) | (self.table.start > 0)

    @property
    def outcome_count(self) -> int:
        """A world that can be large gives this, or a bound on it, without building its table."""
        if self.outline.shape:  # so few that the number of cells is the tighter limit
            return self.outline.states * self.outline.actions
        return len(self.table.outcomes.state) if self.dynamics.solvable else 0

    @cached_property
    def goals(self) -> NDArray[np.bool_]:
        """The states in which terminating is a success, as far as they are known."""
        return np.zeros(self.states, bool) if self.grid is None else self.grid.goal_states()

    @property
    def knows_success(self) -> bool:
        """Whether anything says which episodes are successes."""
        return self.grid is not None

    @cached_property
    def standable(self) -> NDArray[np.bool_]:
        """The state numbers that are places to be. A wall or a cliff has a number, but is none."""
        if self.grid is None:
            return np.ones(self.states, bool)
        return ~np.isin(self.grid.cells.ravel(), (Cell.WALL, Cell.CLIFF)).repeat(self.grid.sheets)

    @cached_property
    def outline(self) -> Outline:
        """A world that can be large gives this without building its table."""
        uneven = b"" if self.offered.all() else self.offered.tobytes()
        shape = self.grid.cells.shape if self.grid else None
        return Outline(self.states, self.actions, shape, uneven)

    def release(self) -> None:
        """Give back the memory of whatever can be worked out again, such as the table."""
        for name in list(vars(self)):
            derived = isinstance(getattr(type(self), name, None), cached_property)
            if derived and name not in ("outline", "change"):
                vars(self).pop(name, None)

    @property
    def states(self) -> int:
        return self.offered.shape[0]

    @property
    def actions(self) -> int:
        return self.offered.shape[1]

    def instance(self) -> Any:
        """What one run steps through."""
        return self.table.sampler

    # For a world whose `dynamics` are `drawn`

    @property
    def drifts(self) -> bool:
        """Whether it is another world after every step."""
        return False

    def draw(self, instance: Any, seed: int) -> None:
        """Make the instance that of this seed."""

    def as_drawn(self, instance: Any, before: "World | None" = None) -> "World":
        """The world that the instance is now, which is `before` if that still describes it."""
        return self

    def for_seed(self, seed: int) -> "World":
        """The world in which a run with this seed begins."""
        if not self.dynamics.drawn:
            return self
        self.draw(instance := self.instance(), seed)
        return self.as_drawn(instance)

    def to_gymnasium(self, horizon: int | None = None) -> "gymnasium.Env[Any, Any]":
        """This world as a Gymnasium environment, with a time limit if `horizon` is given."""
        # Imported here because Gymnasium is slow to load.
        from tdcore.worlds.gym_export import make_environment

        return make_environment(self, horizon)

    def rules(self) -> str:
        """What a viewer needs to know that the picture does not show."""
        return ""

    def notes(self) -> list[str]:
        """Sentences about anything in these settings that would surprise a viewer."""
        return []

    def formulas(self) -> list[str]:
        """The world's definition with its current numbers, in TeX."""
        return []


def goal_mask(goals: Iterable[int], states: int) -> NDArray[np.bool_]:
    """From a state, several, or a truth value for each."""
    given = np.asarray(list(goals) if isinstance(goals, Iterable) else [goals])
    if given.dtype == bool and given.shape == (states,):
        return given
    if given.dtype == bool or given.ndim != 1 or not np.isin(given, np.arange(states)).all():
        raise ValueError(f"goals must be states from 0 to {states - 1}, not {reprlib.repr(goals)}")
    return np.isin(np.arange(states), given)


class GivenWorld(World):
    """A world that is made from an object rather than from settings, so only equals itself."""

    def __eq__(self, other: Any) -> bool:
        return self is other

    __hash__, __reduce__ = object.__hash__, object.__reduce__

    def release(self) -> None:
        """What it was given cannot be worked out again."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.states} states, {self.actions} actions>"


class TabularWorld(GivenWorld):
    """Any world that is given as a table."""

    title = "Tabular world"

    def __init__(
        self,
        table: Table,
        grid: Grid | None = None,
        time_limit: int | None = None,
        goals: Iterable[int] | None = None,
        *,
        state_names: Sequence[Any] | None = None,
        action_names: Sequence[Any] | None = None,
        scene: Scene | None = None,
    ) -> None:
        """`goals` are the states in which ending is a success."""
        super().__init__()
        self.table, self.grid, self.time_limit = table, grid, time_limit
        self.state_names, self.action_names = state_names, action_names
        self._given_goals = goals is not None
        if scene is not None:
            self.scene = scene
        if goals is not None:
            self.goals = goal_mask(goals, table.states)

    @property
    def knows_success(self) -> bool:
        return self._given_goals or super().knows_success


def _of_built(name: str) -> Any:
    """It is no `property`, so a subclass or an instance can have its own."""

    class Delegate:
        def __get__(self, world: Any, _kind: type | None = None) -> Any:
            return self if world is None else getattr(world.built, name)

    return Delegate()


class Problem(World):
    """A world that `build` makes from its settings, with `from_transitions` or the like."""

    def build(self) -> World:
        raise NotImplementedError

    @cached_property
    def built(self) -> World:
        if not isinstance(world := self.build(), World):
            raise ValueError(
                f"{type(self).__name__}.build must return a world, such as from_transitions(…), "
                f"not {reprlib.repr(world)}"
            )
        return world

    def release(self) -> None:
        """A run in a stepped environment shares the masks that it has met with that world."""
        if "built" not in vars(self) or self.built.dynamics.solvable:
            super().release()

    dynamics, table, change, time_limit = map(
        _of_built, ("dynamics", "table", "change", "time_limit")
    )
    grid, scene, goals, knows_success = map(_of_built, ("grid", "scene", "goals", "knows_success"))
    offered, action_counts, menus = map(_of_built, ("offered", "action_counts", "menus"))
    state_names, action_names = map(_of_built, ("state_names", "action_names"))
    instance, drifts, draw, as_drawn = map(_of_built, ("instance", "drifts", "draw", "as_drawn"))
