"""A page's fields as a URL fragment, and back."""

from urllib.parse import parse_qsl, quote, urlencode

LONGEST_LINK = 8000  # characters in one field


def fragment_of(**texts: object) -> str:
    return urlencode(texts, safe=",:", quote_via=quote)


def fields_of(fragment: str) -> dict[str, str]:
    # A bare "+" in a hand-written link belongs to a number, such as 1e+8.
    pairs = parse_qsl(fragment.lstrip("#").replace("+", "%2B"), keep_blank_values=True)
    return {name.strip().lower(): text for name, text in pairs}


def fits_link(text: str) -> bool:
    return len(text) <= LONGEST_LINK and len(quote(text, safe=",:")) <= LONGEST_LINK
