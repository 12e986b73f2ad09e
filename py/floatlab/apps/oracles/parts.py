"""What the chapter's figures share. Green is a test that passes, and red one that fails."""

from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

from markupsafe import Markup

from floatlab.apps.kit.markup import badge, code_block, fold, tag
from floatlab.apps.kit.patches import diff
from floatlab.apps.kit.remembered import remembered
from floatlab.i18n import _
from floatlab.mutation.patches import Mutant

Result = TypeVar("Result")


def once(function: Callable[..., Result], *arguments: object) -> Generator[float, None, Result]:
    """A slow call, made after new input has had its turn, and remembered."""

    def work() -> Generator[float, None, Result]:
        yield 0.0
        return function(*arguments)

    return remembered(f"{function.__module__}.{function.__name__}{arguments}", work())


def pass_badge(passed: bool) -> Markup:
    return badge(passed, _("passes") if passed else _("fails"))


def colour(passed: bool) -> str:
    return "good" if passed else "bad"


def checks(tests: Iterable[tuple[bool, str, object]]) -> Markup:
    """Each test is whether it passed, what it asks, and what it found."""
    cards = (
        tag("div", pass_badge(passed), tag("b", asks), tag("span", found), class_=colour(passed))
        for passed, asks, found in tests
    )
    return tag("div", cards, class_="checks")


def program(patch: Mutant) -> Markup:
    """What a broken program changed; a correct one, whole."""
    if patch.diff:
        return fold(_("The bug"), diff(patch), kind="code")
    return fold(_("The program"), code_block(patch.source), kind="code")
