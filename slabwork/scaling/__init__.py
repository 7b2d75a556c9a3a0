"""Scaling studies: what each stage and each method costs, as workers and documents are added."""

from slabwork.scaling.plot import plot
from slabwork.scaling.study import Result, study
from slabwork.scaling.trial import PASS, TOTAL, Cost, trial
from slabwork.scaling.workloads import workload

__all__ = ["PASS", "TOTAL", "Cost", "Result", "plot", "study", "trial", "workload"]
