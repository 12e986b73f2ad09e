"""Nothing is missing from a translation, and it shows the same figures as the English."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from string import Formatter
from unicodedata import east_asian_width

import pytest

import catalogs
from floatlab.apps import PAGES
from floatlab.apps.kit.prose import FIGURE, Prose
from floatlab.cli.common import print_table, wrapped
from floatlab.i18n import LANGUAGES
from rendered_words import english_in

each_language = pytest.mark.parametrize("language", [code for code in LANGUAGES if code != "en"])
UPDATE = "run python tests/catalogs.py"


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def placeholders(text):
    return {(name, spec, how) for _text, name, spec, how in Formatter().parse(text) if name}


def in_chinese(*arguments):
    variables = {"FLOATLAB_LANGUAGE": "zh", "PYTHONUTF8": "1"}
    variables["PYTHONPATH"] = os.pathsep.join(str(catalogs.ROOT / to) for to in ("py", "tests"))
    done = subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | variables,
        capture_output=True,
        encoding="utf-8",
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@each_language
def test_every_message_is_translated_and_none_is_left_over(language):
    catalog = catalogs.read(language)
    have, wanted = (
        {(message.context, *forms(message.id)) for message in each if message.id}
        for each in (catalog, catalogs.template())
    )
    assert have == wanted, UPDATE
    assert [m.id for m in catalog if m.id and (m.fuzzy or not all(forms(m.string)))] == []
    assert list(catalog.obsolete) == []


@each_language
def test_a_translation_has_the_placeholders_of_its_message(language):
    catalog, wrong = catalogs.read(language), []
    for message in filter(lambda each: each.id, catalog):
        english = list(map(placeholders, forms(message.id)))
        for translation in map(placeholders, forms(message.string)):
            # A language without plurals words one form to do for both.
            if not english[-1] <= translation <= set().union(*english):
                wrong.append(message.id)
    assert wrong == []


@each_language
def test_the_compiled_catalog_is_up_to_date(language):
    compiled = catalogs.path_of(language).with_suffix(".mo").read_bytes()
    assert compiled == catalogs.compiled(catalogs.read(language)), UPDATE


@each_language
@pytest.mark.parametrize("page", PAGES)
def test_prose_has_the_figures_links_and_demonstrations_of_the_english(language, page):
    def skeleton(prose):
        return (
            FIGURE.findall(prose.html),
            sorted(re.findall(r"<a ([^>]*)>", prose.html)),
            re.findall(r"<(h\d|p|li|details)\b", prose.html),
            [replace(demo, question="") for demo in prose.demos],
        )

    english, translated = Prose.of(page), Prose.of(page, language)
    assert skeleton(translated) == skeleton(english)
    assert set(translated.html.splitlines()) & set(english.html.splitlines()) <= {
        line for line in english.html.splitlines() if not english_in(page, [FIGURE.sub("", line)])
    }
    assert not {demo.question for demo in translated.demos} & {d.question for d in english.demos}


@pytest.mark.slow
def test_no_english_is_left_in_the_chinese_figures():
    assert json.loads(in_chinese("-m", "rendered_words")) == {page: {} for page in PAGES}


def test_english_is_noticed_in_text_and_labels_but_not_in_code():
    markup = '<p aria-label="Plot">FP32 的 mean <code>print</code></p><input placeholder="Type">'
    assert english_in("home", [markup]).keys() == {"Plot", "mean", "Type"}


@pytest.mark.slow
def test_what_links_and_records_hold_is_the_same_in_every_language(capsys):
    code = """
from floatlab import recover_tree
from floatlab.apps import PAGES, page_class
from floatlab.apps.mutants.draft import Draft
from floatlab.gpu.bit_checks import GROUPS
print([page_class(name)().state.texts for name in PAGES], Draft(), list(GROUPS))
print([recover_tree(box, 8).in_english for box in (sum, lambda x: sum(sorted(x)))])
"""
    exec(code, {})
    assert in_chinese("-c", code) == capsys.readouterr().out


def test_the_detective_gives_its_reason_in_chinese():
    code = "import floatlab; print(floatlab.recover_tree(lambda x: sum(sorted(x)), 8))"
    assert re.fullmatch(r"[^a-z]{30,}", in_chinese("-c", code))


def test_a_terminal_gives_chinese_two_columns(capsys):
    print_table([["顺序", "和"], ["kahan", "1"]])
    assert capsys.readouterr().out == "顺序   和\nkahan  1\n"
    text = "这是舍入，不是缺陷。" * 12
    lines = wrapped(text, "- ").splitlines()
    assert "".join(line[2:] for line in lines) == text
    columns = [sum(1 + (east_asian_width(c) in "WF") for c in line) for line in lines]
    assert all(94 <= each <= 100 for each in columns[:-1])
    assert len(lines) == 3
    assert not any(line[2] in "，。" for line in lines)
