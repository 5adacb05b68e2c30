"""Tabular reinforcement learning, one step at a time or tens of millions a second."""

from tdcore import agents, planning, schedules, worlds
from tdcore.diagnosis import diagnose
from tdcore.exact import Solution, evaluate, solve
from tdcore.experiment import Experiment, load_agents
from tdcore.files import Document, load, save
from tdcore.journal import Explanation, Update
from tdcore.learner import Step
from tdcore.machine import RunSettings
from tdcore.precision import ImpreciseValues, NoExactAnswer, UnboundedValues
from tdcore.race import Race
from tdcore.routes import greedy_route, route
from tdcore.run import Episode, Run
from tdcore.script import Action, Change
from tdcore.studies import Study, StudyResult, StudySettings, study
from tdcore.truth import Truth
