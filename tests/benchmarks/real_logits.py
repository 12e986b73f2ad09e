"""A real model's logits through the command: python tests/benchmarks/real_logits.py [MODEL]

Needs `pip install transformers`, and downloads the model (by default distilbert/distilgpt2).
Each variant is compared with the model in FP32, and every figure is checked against PyTorch's.
"""

import json
import math
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch.nn.functional import cross_entropy, kl_div
from transformers import AutoModelForCausalLM, AutoTokenizer

from floatlab.model.text import HELD_OUT

MODEL = sys.argv[1] if sys.argv[1:] else "distilbert/distilgpt2"
POSITIONS = 128
DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}

torch.set_grad_enabled(False)
tokens = AutoTokenizer.from_pretrained(MODEL)(" ".join(HELD_OUT.values()), return_tensors="pt")
given, targets = tokens.input_ids[:, :POSITIONS], tokens.input_ids[0, 1 : POSITIONS + 1]


def matrices(model):
    named = model.named_parameters()
    return {name: p for name, p in named if p.ndim == 2 and ("attn" in name or "mlp" in name)}


def quantise(model, largest):
    for matrix in matrices(model).values():
        inputs = int(model.config.model_type != "gpt2")  # GPT-2 stores its matrices transposed
        for group in matrix.split(32, dim=inputs):
            step = group.abs().amax(dim=inputs, keepdim=True) / largest
            group.copy_((group / step).round() * step)


EIGHT_BITS, FOUR_BITS = partial(quantise, largest=127), partial(quantise, largest=7)


def lost_rows(model):
    outputs = [p for n, p in matrices(model).items() if "attn.c_proj" in n or "o_proj" in n]
    outputs[2][:64] = 0


def wrong_activation(model):
    for module in list(model.modules()):
        for name in {"act", "act_fn"} & dict(module.named_children()).keys():
            setattr(module, name, torch.nn.ReLU())


def wrong_epsilon(model):
    for module in model.modules():
        for name in {"eps", "variance_epsilon"} & vars(module).keys():
            setattr(module, name, 1e-6)


VARIANTS = [  # a name, whether it is a bug, the format, the attention kernel, an edit
    ("Another attention kernel", False, "fp32", "eager", None),
    ("Unchanged", False, "fp16", "sdpa", None),
    ("Unchanged", False, "bf16", "sdpa", None),
    ("8-bit weights, format not stated", False, "fp32", "sdpa", EIGHT_BITS),
    ("4-bit weights, format not stated", False, "fp32", "sdpa", FOUR_BITS),
    ("64 rows of one matrix are 0", True, "fp32", "sdpa", lost_rows),
    ("64 rows of one matrix are 0", True, "bf16", "sdpa", lost_rows),
    ("A norm's epsilon is 1e-6", True, "fp32", "sdpa", wrong_epsilon),
    ("ReLU as the activation", True, "bf16", "sdpa", wrong_activation),
]


def logits(format="fp32", kernel="sdpa", edit=None):
    options = {"dtype": DTYPES[format], "attn_implementation": kernel}
    model = AutoModelForCausalLM.from_pretrained(MODEL, **options).eval()
    if edit:
        edit(model)
    return model(given).logits[0]


def command(folder, actual, expected, *options):
    files = {"actual": actual, "expected": expected, "targets": targets}
    for name, tensor in files.items():
        save_file({"logits": tensor.contiguous()}, folder / f"{name}.safetensors")
    first, second, third = (folder / f"{name}.safetensors" for name in files)
    words = ["compare", first, second, "--logits", "--targets", third, "--json", *options]
    done = subprocess.run([sys.executable, "-m", "floatlab", *words], stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def check(found, actual, expected):
    a, b = actual.double(), expected.double()
    kl = kl_div(a.log_softmax(1), b.log_softmax(1), log_target=True, reduction="none").sum(1)
    ours, theirs = (cross_entropy(x, targets, reduction="none") for x in (a, b))
    perplexity = found["perplexity"]
    for figure, independent in [
        (found["top1_agreement"], (a.argmax(1) == b.argmax(1)).double().mean()),
        (found["kl_mean"], kl.mean()),
        (found["kl_max"], kl.max()),
        (found["max_abs"], (a - b).abs().max()),
        (perplexity["actual"], ours.mean().exp()),
        (perplexity["expected"], theirs.mean().exp()),
        (perplexity["loss_standard_error"], (ours - theirs).std() / math.sqrt(POSITIONS)),
    ]:
        assert math.isclose(figure, independent, rel_tol=1e-9, abs_tol=1e-13), (figure, independent)


print(f"| {MODEL} | Format | Bug | Top-1 | Mean KL | Perplexity | Verdict |")
print("|---|---|---|---|---|---|---|")
expected = logits()
with tempfile.TemporaryDirectory() as folder:
    for name, is_bug, format, kernel, edit in VARIANTS:
        actual = logits(format, kernel, edit)
        stated = [] if edit in (EIGHT_BITS, FOUR_BITS) else ["--format", format]
        found = command(Path(folder), actual, expected, *stated)
        check(found, actual, expected)
        perplexity = found["perplexity"]
        print(
            f"| {name} | {format.upper()} | {'yes' if is_bug else 'no'} "
            f"| {found['top1_agreement']:.1%} | {found['kl_mean']:.2g} "
            f"| {perplexity['difference']:+.2g} ± {perplexity['standard_error']:.2g} "
            f"| {found['verdict']['answer']} |",
            flush=True,
        )
        print(*found["logits_verdict"]["evidence"], file=sys.stderr)
print(f"\nPerplexity in FP32: {perplexity['expected']:.4g}")
