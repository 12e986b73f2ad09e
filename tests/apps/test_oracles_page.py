import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markupsafe import Markup

from floatlab.apps.kit.links import fragment_of
from floatlab.apps.oracles.page import OraclesPage
from floatlab.experiments.oracles.decoding import DECODERS
from floatlab.experiments.oracles.sessions import ENGINE_BUGS


def opened(link="", *events):
    page = OraclesPage()
    page.receive([("link", link), *events])
    assert page.state.notices == []
    return page


def text_of(page, figure):
    return Markup(page.render()[figure].replace("><", "> <")).striptags()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("link", "figure", "expected"),
    [
        ("", "decoding", "Every weight is one step, 0.5, too high"),
        ("decoder=correct", "decoding", "16 of 16 are right"),
        ("decoder=no-mask", "decoding", "3 of the tests notice"),
        ("", "round_trip", "The round trip is perfect, and every code is 128 off"),
        ("code=-1", "round_trip", "−1 → 11111111 → 127"),
        ("signed=encoder", "round_trip", "the round trip is 128 off"),
        ("signed=neither", "round_trip", "Our bytes are the real format's"),
        ("", "packers", "both have dropped the offsets: weights are off by up to ≈1.9"),
        ("second=offsets", "packers", "16 go in; 12 and 16 come out"),
        ("first=offsets&second=offsets", "packers", "every weight comes through"),
        ("", "loading", "6,912 of the 9,216 cells stay empty"),
        ("heads=5", "loading", "2,304 cells too long"),
        ("heads=4", "loading", "has the shape required"),
        ("", "paging", "same bits both ways. pages-ignored does not"),
        ("", "chunking", "same bits both ways. memory-dropped does not"),
        ("", "restoring", "same bits both ways. restore-forgets does not"),
        ("", "drafting", "same bits both ways. draft-kept does not"),
        ("page_size=512", "paging", "So does pages-ignored. The shuffle left"),
        ("cuts=", "chunking", "With no cut"),
        ("save_at=0", "restoring", "no history to forget"),
        ("wrong=none", "drafting", "nothing has to be taken back"),
        *(
            ("bug=weight-twice", figure, "So does weight-twice")
            for figure in ("paging", "chunking", "restoring", "drafting")
        ),
        ("", "owed", "false alarm. A tolerance still catches memory-dropped"),
        ("order=forward", "owed", "equal bits are owed, and given"),
        ("", "top_k", "1 of the 60 queries chooses other keys"),
        ("", "top_k", "drops out"),
        ("key_format=fp32", "top_k", "No score moves. 0 of the 60"),
        ("", "ladder", "catches 13 of the 13 bugs"),
        ("", "ladder", "It fails 0 of the 3 correct versions"),
        ("", "ladder", "first caught on rung 3, by embedding, first-layer"),
        ("version=head-pairing", "ladder", "first caught on rung 3, by first-layer"),
        ("version=head-pairing&tested=all", "ladder", "first caught on rung 2, by all-heads"),
        ("version=reordered", "ladder", "It passes every rung"),
        ("", "pairing", "agree at 0, 23, 24, 47"),
        ("group=1", "pairing", "the two rules are the same"),
    ],
)
def test_a_link_leads_to_the_right_words(link, figure, expected):
    assert expected in text_of(opened(link), figure)


def layer(page, plot, name):
    page.render()
    return page.views.by_name[plot].select(name=name)[0].data_source.data


# The file's four bytes, as codes from the low bits up.
CODES = [0, 1, 2, 3, 1, 3, 1, 0, 2, 0, 3, 1, 2, 1, 0, 2]


def test_the_plot_has_each_true_weight_and_what_the_decoder_made_of_it():
    page = opened("d=0.25")
    assert layer(page, "DecodedPlot", "truths")["y"].tolist() == [(c - 1) / 4 for c in CODES]
    assert layer(page, "DecodedPlot", "decoded")["y"].tolist() == [c / 4 for c in CODES]
    page.receive([("decoder", "no-mask")])
    assert layer(page, "DecodedPlot", "decoded")["up"][0] == 3.5 / 4  # off the scale
    assert layer(page, "DecodedPlot", "targets")["actual"][0] == (0b11100100 - 1) / 4


def test_an_opened_weight_is_traced_from_its_bits():
    page = opened("d=2")
    for number, code in enumerate(CODES, start=1):
        page.receive([("weight", str(number))])
        markup = page.scheduler.figures["decoding"]()
        assert re.findall("<mark>(.*?)</mark>", markup) == [f"{code:02b}"]
        true = str(2 * code - 2).replace("-", "−")
        assert f"({code} − 1) × 2 = {true}. The decoder gives {2 * code}." in markup.striptags()
    assert "Weight 16 is in byte 4, 10000110." in markup.striptags()
    assert layer(page, "DecodedPlot", "chosen")["x"].tolist() == [16]


def test_the_plot_of_the_heads_has_both_rules_and_rings_where_they_agree():
    page = opened("key_heads=3&group=2")
    assert layer(page, "PairingPlot", "grouped")["y"].tolist() == [0, 0, 1, 1, 2, 2]
    assert layer(page, "PairingPlot", "in-turn")["y"].tolist() == [0, 1, 2, 0, 1, 2]
    assert layer(page, "PairingPlot", "blind")["x"].tolist() == [0, 5]


def test_a_new_seed_streams_the_ladder_row_by_row():
    job, waiting = opened("ladder_seed=77").scheduler.figures["ladder"](), []
    while len(set(waiting)) < 2:
        waiting.append(next(job)[1].count("…"))
    assert (waiting[0], waiting[-1]) == (16 * 5, 15 * 5)


def test_cuts_are_ticked_one_by_one_or_typed_in_any_order():
    assert opened("", ("cut:1", "1"), ("cut:4", "")).state.link == "cuts=1,3"
    assert opened("cuts=7, 2 2,").state.cuts == (2, 7)


def test_another_k_shows_a_query_that_changed():
    page = opened("query=1", ("k", "1024"))
    assert "gets in" in text_of(page, "top_k")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("d", "0", "from 1e-6 to 1e6"), ("d", "nan", "from 1e-6"), ("k", "2048", "1 to 2,047")],
)
def test_a_bad_entry_is_named_beside_its_box(name, text, message):
    assert message in "".join(opened("", (name, text)).render().values())


STATE = {
    "decoder": st.sampled_from(list(DECODERS)),
    "d": st.floats(1e-6, 1e6),
    "weight": st.integers(1, 16),
    "code": st.integers(-128, 127),
    "heads": st.integers(1, 8),
    "bug": st.sampled_from(list(ENGINE_BUGS)),
    "page_size": st.integers(1, 512),
    "save_at": st.integers(0, 7),
    "wrong": st.integers(1, 4),
    "k": st.integers(1, 2047),
    "query": st.integers(1, 60),
    "key_heads": st.integers(1, 32),
    "group": st.integers(1, 8),
}


@pytest.mark.slow
@settings(max_examples=10)
@given(st.fixed_dictionaries(STATE))
def test_no_state_breaks_a_figure(state):
    assert "problem fault" not in "".join(opened(fragment_of(**state)).render().values())


def test_the_code_follows_the_controls(capsys):
    figures = opened("heads=5&cuts=&key_heads=2&group=2").render()
    for name in ("loading", "chunking", "pairing"):
        exec(html.unescape(re.search('"python"><code>(.*?)</code>', figures[name], re.S)[1]), {})
    loading, correct, broken, pairing = capsys.readouterr().out.splitlines()
    assert loading.startswith("False the tensor attention_in has the shape (12, 16, 60)")
    assert (correct, pairing) == (broken, "[0, 3]")


def test_the_defaults_that_links_leave_out_stay_as_they_are():
    assert fragment_of(**OraclesPage().state.texts) == (
        "decoder=no-minus-one&d=0.5&weight=&signed=both&code=5&first=mins&second=mins&heads=1"
        "&assumed=4&seed=0&bug=&page_size=4&cuts=3,4&save_at=4&wrong=2&order=pairwise"
        "&key_format=fp16&k=64&query=&tested=ends&version=module-not-called&ladder_seed=0"
        "&key_heads=16&group=3"
    )
