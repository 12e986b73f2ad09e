"""`floatlab timing --device gpu`, on the stand-in."""

import json
import re

from floatlab.cli import main
from floatlab.experiments.paired import protocol
from floatlab.experiments.paired.decoder import Decoder
from floatlab.stats import timing
from timing_samples import MODEL_SHA256


def test_the_command_runs_on_the_device_and_names_it(stand_in, tmp_path, capsys):
    words = ["timing", "--device", "gpu", "--pairs", "2", "--json", "--out"]
    assert main([*words, str(tmp_path / "right.json")]) == 0
    record = json.loads(capsys.readouterr().out)["record"]
    assert record["device"] == "GPU, no GPU: the strict stand-in"
    assert record["model_sha256"] == MODEL_SHA256
    assert main([*words, str(tmp_path / "wrong.json"), "--sin", "wrong-cache"]) == 1


def test_the_clock_is_never_read_while_the_card_may_be_busy(stand_in, monkeypatch):
    events = []

    def log(owner, name, letter):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args: (real(*args), events.append(letter))[0])

    decoder = Decoder(stand_in)
    log(stand_in.cuda.Device(), "synchronize", "s")
    log(stand_in, "asnumpy", "c")  # CuPy's copy to the host blocks until the data is there
    log(Decoder, "logits", "w")
    log(timing, "perf_counter", "T")
    protocol.timed(decoder.cached, 2, stand_in)
    assert re.fullmatch("sT(wcT){34}", "".join(events))
