import numpy as np

from floatlab.compare.logits import compare_logits
from floatlab.experiments.flips.contenders import Contender
from floatlab.experiments.flips.forced import teacher_forced


def test_logits_on_the_device_give_the_hosts_report(stand_in):
    random = np.random.default_rng(0)
    expected = (3 * random.normal(size=(20, 50))).astype(np.float32)
    actual = (expected + random.normal(size=expected.shape) / 5).astype(np.float32)
    for mask in (0, -np.inf):
        actual[3, 4], targets = mask, random.integers(5, 50, 20)
        on_device = compare_logits(*map(stand_in.asarray, (actual, expected, targets)))
        assert str(on_device) == str(compare_logits(actual, expected, targets))


def test_two_versions_on_the_device_give_the_hosts_report(stand_in):
    def report(xp):
        sides = Contender.of("weight-twice", xp=xp), Contender.of(xp=xp)
        return str(teacher_forced(*sides, "The").report)

    assert report(stand_in) == report(np)
