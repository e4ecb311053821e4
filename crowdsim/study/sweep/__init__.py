"""Many runs over options and seeds, and whether one option really beats another."""

from crowdsim.study.sweep.intervals import Estimate
from crowdsim.study.sweep.options import (
    Option,
    combinations,
    parse_vary,
    with_each_exit_lost,
    with_evacuation,
)
from crowdsim.study.sweep.results import Comparison, Results, Run
from crowdsim.study.sweep.runner import run_sweep

__all__ = [
    "Comparison",
    "Estimate",
    "Option",
    "Results",
    "Run",
    "combinations",
    "parse_vary",
    "run_sweep",
    "with_each_exit_lost",
    "with_evacuation",
]
