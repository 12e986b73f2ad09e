import doctest
from pathlib import Path

import pytest


@pytest.mark.parametrize("name", ["README.md", "docs/library.md", "docs/model.md"])
def test_the_examples_run_as_shown(name):
    path = str(Path(__file__).parents[1] / name)
    results = doctest.testfile(path, module_relative=False, encoding="utf-8")
    assert results.attempted
    assert not results.failed
