"""The reader of top_logprobs: what servers send, what people paste, and what it must refuse."""

import json
import math
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from floatlab.errors import InputError
from floatlab.experiments.scoring.label_tokens import parse_labels
from floatlab.experiments.scoring.reader import NoLabelError, decide
from floatlab.readers.responses.parsing import parse

# As llama.cpp's server sent them for SmolLM2-135M-Instruct, and as OpenAI's SDK printed one.
SERVED = Path(__file__).parent / "served"

TOP = {" B": -0.25, " A": -2.0, "The": -3.0, " C": -4.5}
ENTRIES = [{"token": t, "logprob": x, "bytes": list(t.encode())} for t, x in TOP.items()]
STEP = ENTRIES[0] | {"top_logprobs": ENTRIES}
LISTS = {"text_offset": [0], "token_logprobs": [-0.25], "tokens": [" B"], "top_logprobs": [TOP]}
CHAT = {"choices": [{"index": 0, "logprobs": {"content": [STEP], "refusal": None}}]}
LEGACY = {"choices": [{"index": 0, "text": " B", "logprobs": LISTS}], "error": None}
RESPONSES_API = {"top_logprobs": 4, "output": [{"content": [{"text": " B", "logprobs": [STEP]}]}]}


def chat(*steps):
    """Each step is the generated token, its logprob, and the list."""
    content = [
        {"token": t, "logprob": x, "top_logprobs": [{"token": k, "logprob": v} for k, v in top]}
        for t, x, top in steps
    ]
    return {"choices": [{"logprobs": {"content": content}}]}


@pytest.mark.parametrize(
    "written",
    [
        lambda data: data,
        lambda data: SimpleNamespace(model_dump=lambda: data),
        json.dumps,
        lambda data: json.dumps(data).encode("utf-8-sig"),
        lambda data: json.dumps(data).encode("utf-16"),
        lambda data: "\n" + json.dumps(data, indent=2).replace("\n", "\r\n") + "\r\n",
        lambda data: f"```json\n{json.dumps(data)}\n```\n",
        repr,
    ],
)
@pytest.mark.parametrize(
    "response",
    [
        *(CHAT, CHAT["choices"][0], [STEP], STEP, {"top_logprobs": ENTRIES}, ENTRIES),
        *(LEGACY, LISTS, {"top_logprobs": [TOP]}, {"top_logprobs": TOP}, [TOP], TOP),
        RESPONSES_API,
    ],
)
def test_every_shape_however_it_is_written_gives_the_same_softmax(response, written):
    decision = decide(written(response), ["A", "B", "C", "D"])
    assert decision.label == "B"
    assert list(decision.probabilities.values()) == pytest.approx([*softmax([-2, -0.25, -4.5]), 0])
    assert decision.mass == pytest.approx(np.exp([-2, -0.25, -4.5]).sum())


@pytest.mark.parametrize(
    ("name", "logprobs"),
    [
        ("chat.json", {"yes": -1.0731472969055176, "no": -1.54783296585083}),
        ("printed.txt", {"yes": -1.0731472969055176, "no": -1.54783296585083}),
        ("stream.txt", {"yes": -1.0743008852005005, "no": -1.5476399660110474}),
        ("completions.json", {"no": -4.762185573577881, "yes": -5.4988112449646}),
    ],
)
def test_a_real_servers_responses(name, logprobs):
    decision = decide((SERVED / name).read_bytes(), ["yes", "no"])
    assert (decision.label, decision.logprobs) == (next(iter(logprobs)), logprobs)


@pytest.mark.parametrize("name", ["chat.json", "printed.txt", "stream.txt"])
def test_a_later_token_is_read_by_its_position(name):
    text = (SERVED / name).read_text()
    assert decide(text, ["!", "."], position=1).label == decide(text, ["!", "."], -1).label == "."


def test_numpys_numbers_are_read_and_so_is_their_printed_form():
    top = {"A": np.float32(-2), "B": np.float32(-0.5), "C": np.float32("-inf")}
    for response in (top, repr(top)):
        assert decide(response, ["A", "B", "C"]).logprobs == {"B": -0.5, "A": -2}


def test_a_list_of_an_sdks_objects_is_read():
    listed = [SimpleNamespace(model_dump=entry.copy) for entry in ENTRIES]
    assert decide(listed, ["A", "B"]).label == "B"


@pytest.mark.parametrize("spelling", [" B", "▁B", "ĠB", "B\n", "B"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_second_spelling_never_overwrites_a_likelier_one(spelling, step):
    top = [("B", -0.0), ("A", -8.0), (spelling, -9.25)][::step]
    assert decide(chat(("B", -0.0, top)), ["A", "B"]).logprobs == {"B": 0, "A": -8}


def test_a_label_gets_nothing_from_a_token_that_it_starts_with():
    assert decide({"2": -0.5, "1": -1}, ["10", "2", "1"]).probabilities["10"] == 0
    assert decide({"1": -0.5, "10": -9}, ["10", "2", "1"]).logprobs == {"1": -0.5, "10": -9}


def test_words_match_in_any_case_and_single_letters_do_not():
    assert decide({"Yes": -0.1, "No": -3, "no": -9}, ["yes", "no"]).label == "yes"
    assert decide({"B": -0.7, " a": -1, "A": -5}, ["A", "B"]).logprobs["A"] == -5


def test_the_generated_token_counts_when_its_list_lacks_it_or_has_lost_its_value():
    assert decide(chat(("B", -0.1, [("A", -3)])), ["A", "B"]).label == "B"
    collided = {"tokens": ["B"], "token_logprobs": [-0.1], "top_logprobs": [{"B": -9, "A": -3}]}
    assert decide(collided, ["A", "B"]).label == "B"


def test_a_sampled_token_does_not_beat_a_likelier_one_but_wins_a_tie():
    assert decide(chat(("B", -2, [("A", -0.2), ("B", -2)])), ["B", "A"]).label == "A"
    assert decide(chat(("B", -1, [("A", -1), ("B", -1)])), ["A", "B"]).label == "B"


@pytest.mark.parametrize("never", [-9999.0, -3.4028234663852886e38, -math.inf, None, -(10**400)])
def test_a_sentinel_means_not_listed(never):
    for written in (json.dumps, repr):
        assert decide(written({"A": never, "B": -800}), ["A", "B"]).logprobs == {"B": -800}
    with pytest.raises(NoLabelError):
        decide(chat(("The", 0, [("A", never), ("B", never)])), ["A", "B"])


def test_logprobs_too_small_to_exponentiate_still_give_their_ratio():
    decision = decide({"The": 1e-7, "A": -900, "B": -901}, ["A", "B"])
    assert (decision.confidence, decision.mass) == (pytest.approx(softmax([1, 0])[0]), 0)


@pytest.mark.parametrize(
    ("top", "labels", "cause"),
    [
        ({"The": -0.1, "I": -3}, ["A", "B"], "no label is listed: .* 'The', 'I'"),
        ({"A": -9999}, ["A", "B"], "marked as impossible"),
        ({"Neg": -0.1, "Positive": -7}, ["Positive", "Negative"], "'Neg', may .* 'Negative'"),
        ({"B": -0.1, "a": -7}, ["a", "b"], "'B', may .* 'b'"),
        ({"(B": -0.1, "A": -7}, ["A", "B"], r"'\(B', may .* 'B'"),
    ],
)
def test_with_no_valid_label_it_raises(top, labels, cause):
    with pytest.raises(NoLabelError, match=cause):
        decide(top, labels)


@pytest.mark.parametrize(
    ("token", "meant", "rival"),
    [
        *[(token, "是", "否") for token in ("是的", "不是", "「是", "是。", "æĺ¯", "Ġæĺ", "")],
        *[(token, "是", "否") for token in ("\ufffd", r"\xe6\x98", r"bytes:\xe6", "<0xE6>")],
        *[(token, "B", "A") for token in ("Ｂ", "“B", "（Ｂ）", "**B", "B.", "Ⓑ", "𝐁", "_b")],
        *[(token, "yes", "no") for token in ("Yes,", "ｙｅｓ", "«Yes", "Ye", "Yess")],
        ("Si", "sí", "no"),
        ("Да!", "да", "нет"),
        ("unsafe", "safe", "harmful"),
        ("Not", "Not spam", "Spam"),
        ("２", "2", "3"),
        ("10", "1", "5"),
        ("✔\ufe0f", "✔", "✘"),
    ],
)
@pytest.mark.parametrize("ahead", [{}, {"The": -0.0001}])
def test_a_rival_does_not_win_behind_a_variant_of_a_label(token, meant, rival, ahead):
    with pytest.raises(NoLabelError, match="may or may not mean"):
        decide(ahead | {token: -0.001, rival: -9, meant: -20}, [meant, rival])


@pytest.mark.parametrize("token", ["The", "Because", "Answer", "**", "\n", "答案", "Réponse"])
def test_another_word_is_passed_over_and_so_is_a_less_likely_variant(token):
    assert decide({token: -0.1, "B": -3, "(A": -4, "\ufffd": -5, "A": -6}, ["A", "B"]).label == "B"


def test_part_of_a_character_is_found_in_a_tokens_bytes():
    top = [{"token": " ", "bytes": [32, 230], "logprob": -0.1}, {"token": "否", "logprob": -9}]
    with pytest.raises(NoLabelError, match="xe6"):
        decide(top, ["是", "否"])


def writing(tokens, rival, finish_reason="length"):
    """The model is sure of each token, and the rival is far behind."""
    response = chat(*[(token, -0.001, [(token, -0.001), (rival, -9)]) for token in tokens])
    response["choices"][0]["finish_reason"] = finish_reason
    return response


MARKS = [str(mark) for mark in range(1, 11)]


@pytest.mark.parametrize(
    ("response", "labels", "cause"),
    [
        (writing(["1", "0"], "9", "stop"), MARKS, "start of '10'"),
        (writing([" 1", "0"], "10"), MARKS, "start of '10'"),
        (writing(["1"], "9"), MARKS, "start of '10'"),
        ({"1": -0.001, "9": -9}, MARKS, "start of '10'"),
        ([{"1": -0.001, "9": -9}, {"0": -0.1, ".": -3}], MARKS, "start of '10'"),
        (writing(["1", "2"], "5"), MARKS[:5], "start of '12'"),
        (writing(["3", ".", "5"], "4"), ["3", "3.5", "4"], "start of '3.5'"),
        (writing(["Good", " enough"], "Bad"), ["Good", "Good enough", "Bad"], "'Good enough'"),
        (writing(["对", "不起"], "错"), ["对", "对不起", "错"], "start of '对不起'"),
        (writing(["**", "B", "**"], "A"), ["A", "B"], "position of the token 'B'"),
        (writing(["\n", "“", "否"], "是"), ["是", "否"], "position of the token '否'"),
    ],
)
def test_an_answer_of_several_tokens_gives_no_label(response, labels, cause):
    with pytest.raises(NoLabelError, match=cause):
        decide(response, labels)


@pytest.mark.parametrize(
    ("response", "labels", "label"),
    [
        (writing(["1"], "9", "stop"), MARKS, "1"),
        (writing(["1", "."], "9"), MARKS, "1"),
        (writing(["1", " ", "0"], "9"), MARKS, "1"),
        (writing(["1"], "10"), MARKS, "1"),
        (writing(["9"], "1"), MARKS, "9"),
        (writing(["3", ".", " It"], "4"), ["3", "3.5", "4"], "3"),
        (writing(["Spam"], "Not"), ["Spam", "Not spam"], "Spam"),
        (writing(["**", "B"], "B"), ["A", "B"], "B"),
    ],
)
def test_a_label_that_is_known_to_be_the_whole_answer_is_read(response, labels, label):
    assert decide(response, labels).label == label


SPELLINGS = [space + letter for letter in ("A", "B", "C", "AB") for space in ("", " ")]


@given(
    st.permutations([*SPELLINGS, "The", "\n"]),
    st.lists(st.floats(-30, 30), min_size=10, max_size=10),
    st.permutations(["A", "B", "C", "AB"]),
)
def test_it_is_greedy_decoding_with_the_other_tokens_masked(tokens, logits, labels):
    logprobs = np.log(softmax(logits))
    masked = np.where(np.isin(tokens, SPELLINGS), logprobs, -np.inf)
    response = dict(zip(tokens, logprobs.tolist(), strict=True))
    assert decide(response, labels).label == tokens[masked.argmax()].strip()


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (" \n", "is empty"),
        ('{\n"choices": [', "not JSON, at line 2, column 13"),
        ("{'choices", "cannot be read"),
        (b"{\xff}", "not UTF-8 or UTF-16"),
        ("[" * 100_000, "nested"),
        ('["]\\"]", ' * 101 + "0" + "]" * 101, "more than 100 deep"),
        ("[" * 5000 + "'a'" + "]" * 5000, "nested"),
        ("print('x')", "not JSON"),
        ("{'A': -'x'}", "not JSON"),
        ('{"B": -0.1, "A": -3, "B": -9}', "'B' is used twice"),
        ("{'B': -0.1, 'A': -3, 'B': -9}", "'B' is used twice"),
        ('{"A": NaN, "B": -1}', "'A' has 'nan'"),
        ({"A": 0.7, "B": 0.3}, "'A' has '0.7', but a logprob"),
        ({"top_logprobs": [{"A": "-1", "B": -2}]}, "'A' has '-1', but a logprob is a number"),
        ({"top_logprobs": [{"token": "A", "prob": 0.5}]}, 'needs a "token" and a "logprob"'),
        ({17: -0.5}, "'17' is not text"),
        (None, "holds no top_logprobs"),
        ({"choices": [{"text": "A", "logprobs": None}]}, "holds no top_logprobs"),
        (chat(("A", -0.1, [])), "position 0 has no top_logprobs"),
        ({"tokens": ["Q", "A"], "top_logprobs": [None, TOP]}, "if the prompt was echoed"),
        ({"choices": CHAT["choices"] * 2}, "several"),
        ('data: {"choices": [{"index": 0}]}\rdata: {"choices": [{"index": 1}]}', "several"),
        ({"error": {"message": "Rate limit reached"}}, "is an error: 'Rate limit reached'"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_response_names_its_cause(response, cause):
    with pytest.raises(InputError, match=cause):
        decide(response, ["A", "B"])


def test_oversized_text_is_refused_before_it_is_parsed():
    with pytest.raises(InputError, match="over 16,777,216 characters"):
        decide(json.dumps(TOP) + " " * 2**24, ["A", "B"])


@pytest.mark.slow
@given(st.lists(st.text() | st.floats(allow_nan=False) | st.none() | st.booleans()))
def test_whatever_python_prints_is_read_back(values):
    assert parse(repr({"values": values})) == {"values": values}


def test_a_position_past_the_end_says_how_many_there_are():
    with pytest.raises(InputError, match="no position 1: the response has 1 token"):
        decide(CHAT, ["A", "B"], position=1)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("yes,no", "as a list"),
        (["A"], "from 2 to 1,000 labels, not 1"),
        (map(str, range(1001)), "not 1,001"),
        (["A", " "], "blank"),
        ([1, 2], "not text"),
        (["yes", " Yes"], "twice"),
    ],
)
def test_bad_labels_name_their_cause(labels, cause):
    with pytest.raises(InputError, match=cause):
        decide(TOP, labels)


@pytest.mark.parametrize(
    "text",
    [
        "Spam, Not spam",
        "Spam / Not spam",
        "Spam\r\nNot spam\r\n",
        "Spam\tNot spam",
        "Spam；Not spam",
        '"Spam" "Not spam"',
        "['Spam', 'Not spam']",
        "Spam, “Not spam”",
    ],
)
def test_a_label_may_have_several_words(text):
    assert parse_labels(text) == ["Spam", "Not spam"]


def test_a_label_may_have_punctuation_of_its_own():
    assert parse_labels("B+, N/A, don't know, 3.5") == ["B+", "N/A", "don't know", "3.5"]
    assert parse_labels('"yes, always" "no"') == ["yes, always", "no"]


@pytest.mark.parametrize("text", ["A,B", " A  B\r\n", '["A", "B"]', "'A'; 'B',", "A，B", "A/B"])
def test_labels_as_people_type_them(text):
    assert parse_labels(text) == ["A", "B"]


KEYS = st.sampled_from(
    "choices index error token logprob tokens token_logprobs top_logprobs A B".split()  # noqa: SIM905
)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers(-2, 1) | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(ANY_JSON)
def test_any_json_gives_a_distribution_or_a_message(data):
    try:
        decision = decide(json.dumps(data), ["A", "B"])
    except InputError as error:
        assert "\n" not in str(error)  # noqa: PT017
    else:
        assert sum(decision.probabilities.values()) == pytest.approx(1)
