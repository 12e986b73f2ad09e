"""A saved timing record says which sins were in force, also those that only change its reading."""

import base64
import json
import re

import pytest
from markupsafe import Markup

from floatlab.apps import page_class
from floatlab.cli import main
from floatlab.errors import InputError
from floatlab.timing.record import read_timing_record
from timing_samples import RECORD

READING_SINS = ["no-warm-up", "minimum", "drop-slow"]


def opened(*events):
    page = page_class("timing")()
    page.receive(events)
    assert page.state.notices == []
    return page


@pytest.mark.parametrize("sin", READING_SINS)
def test_a_downloaded_record_opens_with_its_sin(sin):
    page = opened(("open", json.dumps(RECORD)), (f"sin:{sin}", "on"))
    saved = base64.b64decode(re.search('base64,([^"]*)', page.render()["records"])[1]).decode()
    again = opened(("open", saved))
    assert (again.state.sins, again.state.claim.ratio) == ({sin}, page.state.claim.ratio)
    assert again.state.shown.summary_is_true
    assert "By the protocol" in Markup(again.render()["race"]).striptags()


def test_the_command_loads_a_record_with_the_sins_that_it_ran_with(tmp_path, capsys):
    path = str(tmp_path / "r.json")
    main(["timing", "--json", "--out", path, *(f"--sin={sin}" for sin in READING_SINS)])
    ran = json.loads(capsys.readouterr().out)
    main(["timing", "--json", "--load", path])
    assert json.loads(capsys.readouterr().out) == ran
    assert ran["sins"] == READING_SINS


def test_a_sin_of_the_run_cannot_be_added_to_a_record_as_one_of_reading():
    with pytest.raises(InputError, match=r"record\.reading_sins"):
        read_timing_record(json.dumps(RECORD | {"reading_sins": ["loading"]}))
