"""Suggests a test for a NumPy function: a tolerance above its correct runs, tried on mutants."""

from floatlab.mutation.advice.result import Advice
from floatlab.mutation.advice.suggestion import suggest_test, suggestion_steps

__all__ = ["Advice", "suggest_test", "suggestion_steps"]
