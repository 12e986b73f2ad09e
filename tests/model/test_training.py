"""The trained model, and the copy of it that training runs."""

import numpy as np
import pytest
import scipy.special
import torch

import network
import train
from floatlab.errors import InputError
from floatlab.floats.formats import FP32
from floatlab.model import weights as model
from floatlab.model.generation import greedy, sample
from floatlab.model.text import ALPHABET, HELD_OUT, decode, encode
from floatlab.mutation.runs import Setup
from floatlab.mutation.versions import UNCHANGED


def engine():
    return Setup.of().engine(UNCHANGED)


def perplexity(log_odds, targets):
    return np.exp(-log_odds[np.arange(len(targets)), targets].mean())


def test_the_training_copy_is_the_engine():
    prompts = [encode(text)[:40] for text in HELD_OUT.values()]
    weights = {name: torch.tensor(values) for name, values in model.trained_weights(FP32).items()}
    logits, _penalty = network.forward(weights, torch.tensor(prompts).T)
    expected = [engine().feed(prompt).logits for prompt in prompts]
    np.testing.assert_allclose(logits.permute(2, 1, 0), expected, rtol=0, atol=1e-4)


@pytest.mark.slow
def test_it_beats_every_bigram_model_on_text_that_it_never_saw():
    """No bigram model does better on some text than the one fitted to that very text."""
    texts = [np.array(encode(text)[: model.CONTEXT]) for text in HELD_OUT.values()]
    logits = np.concatenate([engine().feed(text[:-1].tolist()).logits for text in texts])
    before, after = (np.concatenate([t[part] for t in texts]) for part in (np.s_[:-1], np.s_[1:]))
    counts = np.full((len(ALPHABET),) * 2, 1e-30)
    np.add.at(counts, (before, after), 1)
    best_bigram = perplexity(np.log(counts / counts.sum(axis=1, keepdims=True))[before], after)
    assert perplexity(scipy.special.log_softmax(logits, axis=1), after) < 0.7 * best_bigram


def test_the_weights_are_small():
    assert model.FILE.stat().st_size <= 600_000


@pytest.mark.slow
def test_training_learns_and_what_it_saves_loads_again(tmp_path, monkeypatch):
    monkeypatch.setattr(train, "BATCH_TOKENS", 64)
    monkeypatch.setattr(train, "LENGTH", 8)
    monkeypatch.setattr(model, "FILE", tmp_path / "weights.npz")
    texts = {kind: np.array(encode("abc" * 50)) for kind in HELD_OUT}
    train.save(train.train(texts, model.seeded_weights(FP32), train.Stage(16, 1, 0, spread=0.3)))
    loaded = {n: torch.tensor(w) for n, w in model.trained_weights.__wrapped__(FP32).items()}
    assert loaded["expert_in"].std(1, correction=0).mean() < 0.3 * loaded["expert_in"].std()
    logits, _penalty = network.forward(loaded, torch.tensor([encode("abcabc")]).T)
    assert decode(logits.argmax(0)[:, 0]) == "bcabca"


def test_cold_sampling_is_greedy_and_warm_sampling_follows_its_seed():
    prompt = encode("The ")
    assert list(sample(engine(), prompt, 8, 0, temperature=1e-4)) == list(
        greedy(engine(), prompt, 8)
    )
    texts = [decode(sample(engine(), prompt, 8, seed)) for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]


def test_text_as_people_type_it():
    assert decode(encode("“It’s”\t—\r\n")) == '"It\'s"    --\n'
    with pytest.raises(InputError, match="'é' is not one"):
        encode("café")
