"""Many seeds of many settings."""

from tdcore.experiments.study_plan import Cell, Study, StudySettings
from tdcore.studies.dispatching import conduct, study
from tdcore.studies.result import StudyResult
from tdcore.studies.workers import Workers, hire
