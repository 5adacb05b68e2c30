"""An agent is its settings and a few plain functions, which the run loop compiles into itself."""

import inspect
import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tdcore.backend.authorship import is_built_in
from tdcore.backend.records import Record, record
from tdcore.learner import ON_POLICY, AdvisingRecord, Learner, Q, Step, V
from tdcore.policies import best_values, draw_action
from tdcore.schedules import LARGEST, Constant, Harmonic, InverseCount, Rate, Schedule, StateCount
from tdcore.settings import Choice, Integer, Number, Setting, Settings, Switch
from tdcore.worlds import World


def step_size(default: Schedule) -> Rate:
    doc = "How far each update moves a value toward its target."
    return Rate(default, counted=InverseCount, label="Step size α", doc=doc)


PAGE_N, PAGE_PLANNING_STEPS = 512, 200
GIVEN = {"learn": "step", "choose": "state", "choose_in_test": "state"}


def _require_form(kind: type, name: str, given: str) -> None:
    signature = inspect.signature(getattr(kind, name))
    try:
        first = next(iter(signature.bind("learner", given).arguments))
    except TypeError:
        first = "self"
    if first in ("self", "cls") or inspect.ismethod(getattr(kind, name)):
        raise TypeError(
            f"{name} is a plain function, with no self. Write `def {name}(learner, {given}):` "
            "under `@staticmethod`, and read a setting as learner.settings.NAME"
        )


def _follow_conventions(kind: type) -> None:
    """A user's setting that is named as in the book is treated as the built-in one is."""
    for name, setting in vars(kind).items():
        if not isinstance(setting, Setting):
            continue
        if name.startswith("initial_"):
            setting.assume(tunable=False)
        elif name == "planning_steps":
            setting.assume(tunable=True, page_limit=PAGE_PLANNING_STEPS)
        elif name == "n":
            setting.assume(page_limit=PAGE_N)


class InitialValues(Number):
    """One number, or a table that is kept as tuples."""

    __slots__ = ()

    def allowed(self) -> str:
        return f"{super().allowed()}, or a table of those: by state, or by state and action"

    def clean(self, value: Any) -> Any:
        if np.ndim(value) == 0:
            return super().clean(value)
        table = np.array(value, float)
        given = table[table != -np.inf]  # which a solution's q has for a barred action
        if table.ndim > 2 or not table.size or not (np.abs(given) <= self.bounds[1]).all():
            raise ValueError
        return tuple(map(tuple, table.tolist()) if table.ndim == 2 else table.tolist())


class Agent(Settings):
    chapter: ClassVar[int] = 6  # of the book, by which menus are grouped
    learns_q: ClassVar[bool] = True  # otherwise that table holds preferences
    # If it is given, `first_state(learner)` says where each training episode begins.
    first_state: ClassVar[Any] = None
    # True if A′ is chosen before the update and then taken, as in SARSA.
    chooses_before_update: ClassVar[bool] = False
    # The targets for Q and for V in TeX, which the inspector shows above a step's numbers.
    target_formula: ClassVar[str] = ""
    v_target_formula: ClassVar[str] = ""
    why_no_update: ClassVar[str] = ""  # what it says of a step that changed no value
    source: ClassVar[Any] = None  # the `Source` that a user's agent came from

    initial_q = InitialValues(
        0.0,
        bounds=(-1e9, 1e9),
        softbounds=(-10, 20),
        step=0.5,
        tunable=False,
        label="Initial value",
        doc="What every value starts at. A high start makes untried actions look attractive.",
    )
    initial_noise = Number(
        0.0,
        bounds=(0, 1e9),
        softbounds=(0, 1),
        step=0.01,
        tunable=False,
        label="Initial noise",
        doc="Each starting value is moved by a uniform draw of at most this much, up or down.",
    )

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.title = vars(cls).get("title", cls.__name__)
        for name, given in GIVEN.items():
            _require_form(cls, name, given)
        if not is_built_in(cls):
            _follow_conventions(cls)

    def __reduce__(self) -> Any:
        """A user's agent travels to a worker as the text of its file."""
        if self.source is None:
            return super().__reduce__()
        return self.source.rebuild, (type(self).__name__, self.values())

    # Compiled into the run loop

    @staticmethod
    def choose(learner: Learner, state: int) -> int:
        """An action from the behaviour policy."""
        return draw_action(learner, state, ON_POLICY)

    @staticmethod
    def choose_in_test(learner: Learner, state: int) -> int:
        """An action from the learned, or target, policy."""
        return draw_action(learner, state, learner.target_epsilon)

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        """The update rule, called once after every step."""
        raise NotImplementedError

    # Read when a run is set up

    @property
    def target(self) -> float:
        """The ε of the ε-greedy target policy, or ON_POLICY."""
        return ON_POLICY

    @property
    def has_own_policy(self) -> bool:
        """Whether a user's `choose` picks the actions, so that Q and ε need not describe them."""
        return not is_built_in(type(self).choose)

    @property
    def is_tested_by_choosing(self) -> bool:
        """Whether that `choose` is also the learned policy, as nothing says otherwise."""
        unsaid = is_built_in(type(self).choose_in_test) and self.target == ON_POLICY
        return self.has_own_policy and unsaid

    @property
    def learns_v(self) -> bool:
        return False

    @property
    def v_follows_target(self) -> bool:
        """Whether V is the target policy's value, rather than the behaviour policy's."""
        return False

    @property
    def fixed_behaviour(self) -> Any:
        """Equal for two agents only if they act alike. None if that depends on what they learn."""
        random = self.schedules().get("epsilon") == Constant(1) and not self.has_own_policy
        return "random" if random else None

    @property
    def needs_own_behaviour(self) -> bool:
        """Whether it divides by its own b(A|S), so that another policy's steps would mislead it."""
        return False

    def schedules(self) -> dict[str, Schedule]:
        """`alpha`, and `epsilon`, `temperature` or `ucb` if the agent explores."""
        raise NotImplementedError

    def fixed_policy(self, world: World, gamma: float) -> NDArray[np.float64] | None:
        """π(a|s), if the agent follows a policy that it does not learn."""
        return None

    def behaviour(
        self, policy: NDArray[np.float64], offered: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        """b(a|s), given its fixed policy."""
        return policy

    def new_memory(self, world: World, horizon: int) -> Any:
        """What the rule finds in `learner.memory`: an array, or a named tuple of them."""
        return ()

    def initial_values(self, world: World) -> NDArray[np.float64]:
        """`initial_q`, as (states, actions). It is 0 where a table has nothing to say."""
        given, shape = np.array(self.initial_q), world.offered.shape
        if given.shape not in ((), shape[:1], shape):
            raise ValueError(
                f"initial_q must have the shape {shape[:1]} or {shape} here, not {given.shape}"
            )
        table = np.broadcast_to(given[:, None] if given.ndim == 1 else given, shape)
        for state, action in np.argwhere(np.isinf(table) & world.offered)[:1]:
            raise ValueError(f"initial_q is -inf for action {action}, which state {state} has")
        return np.where(np.isinf(table), 0.0, table)

    def initial_tables(self, world: World, random: np.random.Generator) -> NDArray[np.float64]:
        values = np.array([self.initial_values(world)] * (1 + self.learns_v))
        if self.initial_noise:
            noise = self.initial_noise
            values[0] += random.uniform(-noise, noise, values.shape[1:])
            values[1:] = values[0]  # no further draws, so that learning V leaves Q as it was
        if self.learns_v and np.ndim(self.initial_q) == 2:
            values[V, :, 0] = best_values(values[Q], world.offered)
        return values

    def rates(self, episodes: ArrayLike) -> list[NDArray[np.float64]]:
        """α and the exploration in the given episodes."""
        alpha, *exploration = self.schedules().values()
        return [alpha(episodes), (exploration or [Constant(0)])[0](episodes)]

    @property
    def averages(self) -> bool:
        return isinstance(self.schedules()["alpha"], InverseCount)

    @property
    def n0(self) -> float:
        """That of a per-state ε, or else 0."""
        epsilon = self.schedules().get("epsilon")
        return float(epsilon.n0) if isinstance(epsilon, StateCount) else 0.0

    def fixed_differences(self, other: "Agent") -> list[str]:
        """What keeps a learner from going on as `other`: anything that shapes its memory."""
        if type(other) is not type(self):
            return ["the kind of agent"]
        fixed = ["alpha, to or from 1/N"] if self.averages != other.averages else []
        fixed += ["epsilon, to or from one by state"] if bool(self.n0) != bool(other.n0) else []
        for name, setting in self.declared().items():
            ours, theirs = getattr(self, name), getattr(other, name)
            switched = ours is None or theirs is None
            if ours != theirs and (switched or not setting.tunable):
                fixed.append(name)
        return fixed

    def numbers(self) -> Any:
        """What the rule finds in `learner.settings`."""
        kinds = {Integer: int, Number: float, InitialValues: float, Switch: bool, Choice: int}
        declared = {name: each for name, each in self.declared().items() if type(each) in kinds}
        fields = [(name, kinds[type(each)]) for name, each in declared.items()]
        numbers = record(fields, Record if is_built_in(type(self)) else AdvisingRecord)
        for name, setting in declared.items():
            value = getattr(self, name)
            if type(setting) is Choice:
                value = list(setting.options).index(value)
            unset = math.nan if kinds[type(setting)] is float else 0
            setattr(numbers, name, unset if value is None or isinstance(value, tuple) else value)
        return numbers


class ControlAgent(Agent):
    """An agent that learns Q and acts on it."""

    greedy_target: ClassVar[bool] = False

    alpha = step_size(Harmonic(10))
    epsilon = Rate(
        Harmonic(10),
        counted=StateCount,
        label="Exploration ε",
        doc="The chance of taking a random action instead of a best one.",
    )
    temperature = Rate(
        None,
        most=LARGEST,
        switch=("Softmax instead of ε-greedy", Constant(0.1)),
        label="Temperature τ",
        doc="Softmax takes each action with a chance in proportion to exp(Q / τ).",
    )
    ucb = Rate(
        None,
        most=LARGEST,
        switch=("UCB instead of ε-greedy", Constant(2)),
        label="UCB confidence c",
        doc="UCB takes the action with the highest Q + c √(ln t / N), and untried ones first.",
    )

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        if self.temperature and self.ucb:
            raise ValueError("an agent explores by temperature or by ucb, so give only one")

    @property
    def target(self) -> float:
        return 0.0 if self.greedy_target else ON_POLICY

    def schedules(self) -> dict[str, Schedule]:
        way = "temperature" if self.temperature else "ucb" if self.ucb else "epsilon"
        return {"alpha": self.alpha, way: getattr(self, way)}

    def relevant(self) -> list[str]:
        ways = {"epsilon", "temperature", "ucb"}
        idle = set() if "epsilon" in self.schedules() else ways - self.schedules().keys()
        return [name for name in super().relevant() if name not in idle]


class TwoPolicyAgent(ControlAgent):
    """A control agent that can learn about one policy while it follows another."""

    target_epsilon = Number(
        None,
        bounds=(0, 1),
        step=0.01,
        switch=("Off-policy", 0.01),
        label="Target ε",
        doc="Learn about an ε-greedy policy with this ε, while still following the exploring one.",
    )

    @property
    def target(self) -> float:
        return ON_POLICY if self.target_epsilon is None else float(self.target_epsilon)


class StateValueAgent(TwoPolicyAgent):
    """One that can also learn V from the same steps."""

    learn_v = Switch(
        False, label="Learn V beside Q", doc="Also learn state values. They never affect actions."
    )

    @property
    def learns_v(self) -> bool:
        return bool(self.learn_v)
