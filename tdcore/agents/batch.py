"""Batch updating (Sutton & Barto, section 6.3): replay every episode so far until V settles.

Where it settles does not depend on α, if α is small enough, so these agents go straight there.
"""

from typing import Any, NamedTuple

import numpy as np

from tdcore.agents.containers import (
    ABSENT,
    Groups,
    first_member,
    move_to_group,
    new_groups,
    next_member,
)
from tdcore.agents.monte_carlo import MonteCarloPrediction, WholeEpisodes
from tdcore.agents.prediction import PredictionAgent
from tdcore.backend.kernels import stop_point_in_python
from tdcore.backend.marks import compilable
from tdcore.backend.records import record, records
from tdcore.learner import Learner, Step, V, note, write
from tdcore.schedules import InverseCount, Schedule
from tdcore.settings import Integer, Number
from tdcore.worlds import World

# Of all the steps from a state: their number, their rewards, and the values that they led to.
TALLY = [("steps", int), ("rewards", float), ("ahead", float)]
LINK = [("next_state", int), ("steps", int)]
SPARE_LINKS = 2**17  # for a world that has no table, or that is changed


class Batch(PredictionAgent):
    chapter = 6

    def schedules(self) -> dict[str, Schedule]:
        return {"alpha": InverseCount()}

    def relevant(self) -> list[str]:
        return [name for name in super().relevant() if name != "alpha"]


class BatchMonteCarlo(Batch, MonteCarloPrediction):
    """Replaying every return settles at each state's average return, which is kept up directly."""

    title = "Batch Monte Carlo"
    first_visit = WholeEpisodes.declared()["first_visit"].with_default(False)


class Transitions(NamedTuple):
    """All the steps so far. Alike ones are counted, so memory does not grow with the run."""

    tallies: Any  # by state
    states: Any  # the first `held.states` have been acted in
    links: Any  # the first `held.links` are in use
    leaving: Groups  # each state's links
    scratch: Any  # V, while it settles
    held: Any


@compilable
def link_to(batch: Transitions, state: int, next_state: int) -> Any:
    index = first_member(batch.leaving, state)
    while index != ABSENT and batch.links[index].next_state != next_state:
        index = next_member(batch.leaving, index)
    if index == ABSENT:
        index = batch.held.links
        if index == len(batch.links):
            raise ValueError("batch TD has no room for more kinds of transition in this world")
        batch.held.links += 1
        batch.links[index].next_state = next_state
        move_to_group(batch.leaving, index, state)
    return batch.links[index]


@compilable
def add_step(batch: Transitions, step: Step) -> None:
    tally = batch.tallies[step.state]
    if tally.steps == 0:
        batch.states[batch.held.states] = step.state
        batch.held.states += 1
    tally.steps += 1
    tally.rewards += step.reward
    if not step.terminated:
        link = link_to(batch, step.state, step.next_state)
        link.steps += 1


@compilable
def sweep(batch: Transitions, gamma: float) -> float:
    """V(s) ← the mean of R + γ V(S′) over every step from s. Gives the largest change."""
    v, change = batch.scratch, 0.0
    for place in range(batch.held.states - 1, -1, -1):  # rewards tend to come late
        state = batch.states[place]
        index, ahead = first_member(batch.leaving, state), 0.0
        while index != ABSENT:
            link = batch.links[index]
            ahead += link.steps * v[link.next_state]
            index = next_member(batch.leaving, index)
        tally = batch.tallies[state]
        new = (tally.rewards + gamma * ahead) / tally.steps
        change = max(change, abs(new - v[state]))
        v[state], tally.ahead = new, ahead
    return change


class BatchTD(Batch):
    """TD(0) on all the steps so far, which settles at the certainty-equivalence estimate."""

    title = "Batch TD(0)"
    why_no_update = "it waits until the episode stops"

    theta = Number(
        1e-6,
        bounds=(0, 1e6),
        softbounds=(1e-6, 1),
        label="Threshold θ",
        doc="The batch is replayed until no value changes by more than this.",
    )
    most_sweeps = Integer(
        200,
        bounds=(1, 10**6),
        softbounds=(1, 1000),
        page_limit=1000,
        tunable=True,
        label="Most sweeps",
        doc="After an episode, give up after this many replays. The next goes on from there.",
    )

    def new_memory(self, world: World, horizon: int) -> Transitions:
        states = world.states
        outcomes = len(world.table.outcomes.state) if world.dynamics.solvable else 0
        room = min(states**2, outcomes + SPARE_LINKS)
        return Transitions(
            tallies=records(TALLY, states),
            states=np.zeros(states, np.int64),
            links=records(LINK, room),
            leaving=new_groups(states, room),
            scratch=np.zeros(states),
            held=record([("states", int), ("links", int)]),
        )

    @staticmethod
    def learn(learner: Learner, step: Step) -> None:
        batch = learner.memory
        add_step(batch, step)
        if not (step.terminated or step.truncated):
            return
        for place in range(batch.held.states):
            batch.scratch[batch.states[place]] = learner.tables[V, batch.states[place], 0]
        for index in range(batch.held.links):
            next_state = batch.links[index].next_state
            batch.scratch[next_state] = learner.tables[V, next_state, 0]

        sweeps, settled = 0, False
        while not settled and sweeps < learner.settings.most_sweeps:
            stop_point_in_python()
            settled = sweep(batch, learner.gamma) <= learner.settings.theta
            sweeps += 1

        for place in range(batch.held.states):
            state = batch.states[place]
            note(learner, "replayed", batch.tallies[state], sweeps, settled)
            write(learner, V, state, 0, batch.scratch[state])
