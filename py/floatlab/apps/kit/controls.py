"""Controls for a page's fields. They are the browser's own, so they work before Python does."""

from collections.abc import Iterable, Mapping

from markupsafe import Markup

from floatlab.apps.kit.fields import nearest_stop
from floatlab.apps.kit.links import fragment_of
from floatlab.apps.kit.markup import join, tag
from floatlab.apps.kit.state import State
from floatlab.floats.formats import FORMATS
from floatlab.floats.orders import ORDERS
from floatlab.floats.text import brief
from floatlab.i18n import _

LONGEST_SHOWN = 50_000  # characters
MAIN_FORMATS = ("fp32", "fp16", "bf16")
ORDER_NAMES = {name: name for name in ORDERS}


def row(*controls: object) -> Markup:
    return tag("div", controls, class_="controls")


def labelled(label: object, *control: object, kind: str = "") -> Markup:
    return tag("label", tag("span", label, class_="label"), control, class_=f"control {kind}")


def radios(
    name: str, label: str, options: Mapping[str, object], chosen: object, kind: str
) -> Markup:
    buttons = (
        tag(
            "label",
            tag("input", type="radio", name=name, value=value, checked=value == chosen),
            tag("span", text),
        )
        for value, text in options.items()
    )
    group = tag("div", buttons, class_=kind, role="radiogroup", aria_label=label)
    return tag("div", tag("span", label, class_="label"), group, class_="control")


def current(state: State, name: str) -> str:
    return state.texts[name].strip().lower()


def choice(state: State, name: str, label: str, options: Mapping[str, object]) -> Markup:
    return radios(name, label, options, current(state, name), "segments")


def format_choice(state: State, names: Iterable[str] = MAIN_FORMATS, label: str = "") -> Markup:
    options = {name: FORMATS[name].label for name in names}
    return choice(state, "format", label or _("Format"), options)


def presets(state: State, label: str, settings: Mapping[str, Mapping[str, str]]) -> Markup:
    """Each sets several fields at once, and is lit while they all hold."""
    holding = (
        fragment_of(**texts)
        for texts in settings.values()
        if all(state.texts[name] == text for name, text in texts.items())
    )
    options = {fragment_of(**texts): text for text, texts in settings.items()}
    return radios("set", label, options, next(holding, None), "chips")


def switches(label: str, options: Mapping[str, tuple[str, bool]]) -> Markup:
    """Checkboxes, by the name that each sends: its text, and whether it is on."""
    boxes = (
        tag(
            "label",
            tag("input", type="checkbox", name=name, value=1, checked=on),
            tag("span", text),
        )
        for name, (text, on) in options.items()
    )
    group = tag("div", boxes, class_="chips", role="group", aria_label=label)
    return tag("div", tag("span", label, class_="label"), group, class_="control")


def menu(state: State, name: str, label: object, options: Mapping[str, str]) -> Markup:
    items = (
        tag("option", text, value=value, selected=value == current(state, name))
        for value, text in options.items()
    )
    return labelled(label, tag("select", items, name=name))


def point_menu(state: State, name: str, label: str, points: Mapping[str, str]) -> Markup:
    """The keyboard's way to the points of a plot whose clicks set the field `name`."""
    return tag("div", menu(state, name, label, {"": _("none"), **points}), class_="point-menu")


def accumulator_menu(state: State) -> Markup:
    options = {"": _("as the format")} | {name: format.label for name, format in FORMATS.items()}
    return menu(state, "accumulator", _("Accumulator"), options)


def problem(state: State, name: str) -> Markup:
    """Always there, if empty, so that what follows keeps its place."""
    message = state.refused[name][1] if name in state.refused else None
    return tag("span", message, class_="problem", role="alert")


def text_box(state: State, name: str, text: str | None = None, **attributes: object) -> Markup:
    typed = state.refused[name][0] if name in state.refused else text
    return tag(
        "input",
        type="text",
        name=name,
        value=state.texts[name] if typed is None else typed,
        aria_invalid=name in state.refused and "true",
        spellcheck="false",
        autocapitalize="off",
        **attributes,
    )


def text_area(state: State, name: str, text: str, hint: str = "", **attributes: object) -> Markup:
    """A text too long for a browser to lay out quickly is kept, but not shown."""
    text = state.refused[name][0] if name in state.refused else text
    withheld = len(text) > LONGEST_SHOWN
    return tag(
        "textarea",
        "\n",  # HTML drops a first newline; this keeps it from being the reader's
        "" if withheld else text,
        name=name,
        spellcheck="false",
        placeholder=_("Too long to show here") if withheld else hint,
        data_longest=LONGEST_SHOWN,
        data_withheld=withheld,
        aria_invalid=name in state.refused and "true",
        **attributes,
    )


def entry(
    state: State, name: str, label: str, text: str | None = None, kind: str = "short"
) -> Markup:
    return labelled(label, text_box(state, name, text), problem(state, name), kind=kind)


def slider(state: State, name: str, label: str, default: float | None = None) -> Markup:
    """A slider over the field's stops, and a box for any other value."""
    value = default if getattr(state, name) is None else getattr(state, name)
    stops = state.fields[name].stops
    track = tag(
        "input",
        type="range",
        name=f"{name}:stop",
        min=0,
        max=len(stops) - 1,
        value=nearest_stop(stops, value or 0),
        aria_label=_("{label} slider").format(label=label),
        aria_valuetext=brief(value or 0, 7),
    )
    box = text_box(
        state, name, aria_label=label, placeholder=default is not None and brief(default, 6)
    )
    parts = join(tag("span", label, class_="label"), tag("div", track, box), problem(state, name))
    return tag("div", parts, class_="control slider")


def button(label: object, action: str, value: object = "", **attributes: object) -> Markup:
    return tag("button", label, type="button", name=action, value=value, **attributes)
