"""Controls for a page's fields. They are the browser's own, so they work before Python does."""

from collections.abc import Iterable, Mapping

from markupsafe import Markup

from floatlab.apps.kit.fields import nearest_stop
from floatlab.apps.kit.markup import join, tag
from floatlab.apps.kit.page import Page, fragment_of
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


def current(page: Page, name: str) -> str:
    return page.texts[name].strip().lower()


def choice(page: Page, name: str, label: str, options: Mapping[str, object]) -> Markup:
    return radios(name, label, options, current(page, name), "segments")


def format_choice(
    page: Page, names: Iterable[str] = MAIN_FORMATS, label: str = _("Format")
) -> Markup:
    return choice(page, "format", label, {name: FORMATS[name].label for name in names})


def presets(page: Page, label: str, settings: Mapping[str, Mapping[str, str]]) -> Markup:
    """Each sets several fields at once, and is lit while they all hold."""
    holding = (
        fragment_of(**texts)
        for texts in settings.values()
        if all(page.texts[name] == text for name, text in texts.items())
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


def menu(page: Page, name: str, label: object, options: Mapping[str, str]) -> Markup:
    items = (
        tag("option", text, value=value, selected=value == current(page, name))
        for value, text in options.items()
    )
    return labelled(label, tag("select", items, name=name))


def accumulator_menu(page: Page) -> Markup:
    options = {"": _("as the format")} | {name: format.label for name, format in FORMATS.items()}
    return menu(page, "accumulator", _("Accumulator"), options)


def problem(page: Page, name: str) -> Markup:
    """Always there, if empty, so that what follows keeps its place."""
    message = page.refused[name][1] if name in page.refused else None
    return tag("span", message, class_="problem", role="alert")


def text_box(page: Page, name: str, text: str | None = None, **attributes: object) -> Markup:
    typed = page.refused[name][0] if name in page.refused else text
    return tag(
        "input",
        type="text",
        name=name,
        value=page.texts[name] if typed is None else typed,
        aria_invalid=name in page.refused and "true",
        spellcheck="false",
        autocapitalize="off",
        **attributes,
    )


def text_area(page: Page, name: str, text: str, hint: str = "", **attributes: object) -> Markup:
    """A text too long for a browser to lay out quickly is kept, but not shown."""
    text = page.refused[name][0] if name in page.refused else text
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
        aria_invalid=name in page.refused and "true",
        **attributes,
    )


def entry(
    page: Page, name: str, label: str, text: str | None = None, kind: str = "short"
) -> Markup:
    return labelled(label, text_box(page, name, text), problem(page, name), kind=kind)


def slider(page: Page, name: str, label: str, default: float | None = None) -> Markup:
    """A slider over the field's stops, and a box for any other value."""
    value = default if getattr(page, name) is None else getattr(page, name)
    stops = page.fields[name].stops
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
        page, name, aria_label=label, placeholder=default is not None and brief(default, 6)
    )
    parts = join(tag("span", label, class_="label"), tag("div", track, box), problem(page, name))
    return tag("div", parts, class_="control slider")


def button(label: object, action: str, value: object = "", **attributes: object) -> Markup:
    return tag("button", label, type="button", name=action, value=value, **attributes)
