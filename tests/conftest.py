import math

import pytest
from hypothesis import settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=300
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_progress_lines(monkeypatch):
    """`compare` prints progress after a second, so its output would depend on the load."""
    monkeypatch.setattr("floatlab.cli.compare.QUIET_SECONDS", math.inf)
