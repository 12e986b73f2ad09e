"""Each planted bug as a patch, with the first contract that it breaks."""

from collections.abc import Generator

from markupsafe import Markup

from floatlab.apps.kit.markup import fold, join, note, say, tag
from floatlab.apps.kit.patches import diff
from floatlab.apps.kit.remembered import remembered
from floatlab.apps.kit.section import Section, Slow, figure
from floatlab.i18n import _, stopped
from floatlab.mutation.contracts import CONTRACTS, Breach, first_breach
from floatlab.mutation.runs import Setup
from floatlab.mutation.versions import FIRST_VERSIONS, VERSIONS


class Bugs(Section):
    @figure()
    def patches(self) -> Slow:
        breaches = yield from remembered("breaches", self._find_breaches())
        drawn = {
            name: join(
                tag("h3", name),
                note(
                    tag("span", stopped(VERSIONS[name].summary), class_="opens"),
                    broken_contract(Breach(*breach)),
                ),
                diff(VERSIONS[name].patch),
            )
            for name, breach in breaches.items()
        }
        first = [drawn.pop(name) for name in breaches if name in FIRST_VERSIONS]
        return join(first, fold(_("{n} more bugs").format(n=len(drawn)), drawn.values()))

    def _find_breaches(self) -> Generator[float, None, dict[str, tuple[str, int | None]]]:
        setup, found = Setup.of(xp=self.state.xp), {}
        for done, version in enumerate(VERSIONS.values()):
            yield done / len(VERSIONS)
            if version.is_bug and (breach := first_breach(version, setup)):
                found[version.name] = breach.operator, breach.layer
        return found


def broken_contract(breach: Breach) -> Markup:
    if breach.layer is None:
        message = _("First broken: {operator}, outside the layers. It owes {contract}.")
    else:
        message = _("First broken: {operator} in layer {layer}. It owes {contract}.")
    operator, owed = tag("code", breach.operator), CONTRACTS[breach.operator]
    return say(message, operator=operator, layer=breach.layer, contract=owed)
