"""Tabular reinforcement learning, one step at a time or tens of millions a second."""

from tdcore import agents, planning, schedules, worlds
from tdcore.exact.precision import ImpreciseValues, NoExactAnswer, UnboundedValues
from tdcore.exact.routes import greedy_route, route
from tdcore.exact.solver import Solution, evaluate, solve
from tdcore.experiments.experiment import Experiment, load_agents
from tdcore.experiments.files import Document, load, save
from tdcore.explaining.diagnosis import diagnose
from tdcore.explaining.truth import Truth
from tdcore.learner import Step
from tdcore.runs.events import Action, Change
from tdcore.runs.journal import Explanation, Update
from tdcore.runs.machine import RunSettings
from tdcore.runs.race import Race
from tdcore.runs.run import Episode, Run
from tdcore.studies import Study, StudyResult, StudySettings, study
