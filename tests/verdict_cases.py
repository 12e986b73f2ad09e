"""Real PyTorch kernels, right and wrong, on which the verdict is measured.

A family gives `(operation, variants, bugs)`. Expected is the operation in the format under test
or in FP32; the reference is the operation in FP64. A bug counts whenever it changes a value,
however little.
"""

import itertools
import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F  # noqa: N812

from floatlab.compare.comparison import compare_pair
from floatlab.compare.measure.pair import Pair
from floatlab.compare.measure.tolerance import Settings
from floatlab.compare.work import finish
from floatlab.floats.formats import FORMATS
from floatlab.readers.tensors import tensor_of

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
ANSWERS = ("rounding", "cannot tell", "bug")
# Of the published table: right, undecided and wrong, for correct and then for buggy outputs.
COLUMNS = [(False, answer) for answer in ANSWERS] + [(True, answer) for answer in ANSWERS[::-1]]


def activations(draw, rows, width):
    """Plain, or with the outsize channels and rows of a language model, or after a ReLU."""
    x = torch.randn(rows, width)
    style = draw.choice(["plain", "channels", "rows", "relu"])
    if style == "channels":
        x[:, :: max(width // 3, 1)] *= 20
    elif style == "rows":
        x *= torch.randn(rows, 1).exp()
    return x.relu() if style == "relu" else x


def in_chunks(x, w, size):
    pieces = zip(x.split(size, -1), w.split(size), strict=True)
    return sum(a @ b for a, b in pieces)


def matmul(draw):
    rows, inner, columns = (
        draw.choice(n) for n in ([1, 7, 48, 96], [48, 300, 2048], [33, 64, 160])
    )
    inputs = activations(draw, rows, inner), torch.randn(inner, columns) / math.sqrt(inner)
    variants = {
        "reversed": lambda x, w: x.flip(-1) @ w.flip(0),
        "split sums": lambda x, w: in_chunks(x, w, inner // 4),
        "running sum": lambda x, w: in_chunks(x, w, 16),
    }
    bugs = {
        "drops a term": lambda x, w: x[:, :-1] @ w[:-1],
        "drops 8 terms": lambda x, w: x[:, :-8] @ w[:-8],
        "index off by one": lambda x, w: x @ w.roll(1, 0),
    }
    return inputs, torch.matmul, variants, bugs


def softmax(draw):
    rows, width = draw.choice([1, 12, 64]), draw.choice([10, 128, 1000, 4000])
    inputs = (torch.randn(rows, width) * draw.choice([0.5, 2, 5]),)

    def powers(x):
        return (x - x.amax(-1, keepdim=True)).exp()

    variants = {
        "unfused": lambda x: powers(x) / powers(x).sum(-1, keepdim=True),
        "by logarithms": lambda x: x.log_softmax(-1).exp(),
    }
    bugs = {
        "sum misses a tenth": lambda x: powers(x) / powers(x)[:, width // 10 :].sum(-1, True),
        "base 2": lambda x: (x * math.log(2)).softmax(-1),
        "wrong axis": lambda x: x.softmax(0),
    }
    return inputs, lambda x: x.softmax(-1), variants, bugs


def normalisation(draw):
    rows, width = draw.choice([1, 16, 64]), draw.choice([32, 256, 768])
    x = (activations(draw, rows, width) + draw.choice([0, 0.5, 5])) * draw.choice([0.05, 1, 10])
    inputs = x, 1 + 0.3 * torch.randn(width)

    def unfused(x, gain, epsilon=1e-5, correction=0):
        centred = x - x.mean(-1, keepdim=True)
        return (
            centred
            * (x.float() if x.itemsize < 4 else x)
            .var(-1, keepdim=True, correction=correction)
            .add(epsilon)
            .rsqrt()
            .to(x.dtype)
            * gain
        )

    variants = {
        "unfused": unfused,
        "reversed": lambda x, gain: F.layer_norm(x.flip(-1), [width], gain.flip(0)).flip(-1),
    }
    bugs = {
        "n - 1": lambda x, gain: unfused(x, gain, correction=1),
        "epsilon 1e-3": lambda x, gain: unfused(x, gain, epsilon=1e-3),
        "mean kept": lambda x, gain: F.rms_norm(x, [width], gain, 1e-5),
    }
    return inputs, lambda x, gain: F.layer_norm(x, [width], gain), variants, bugs


def network(draw):
    """Residual blocks of attention and a perceptron."""
    depth, tokens, width = draw.choice([2, 12]), draw.choice([8, 40]), 48
    inputs = (
        activations(draw, tokens, width),
        torch.randn(depth, 5, width, width) / math.sqrt(width),
    )

    def run(x, weights, times=torch.matmul, causal=True, scale=None):
        for q, k, v, up, down in weights:
            h = F.layer_norm(x, [width])[None]
            heads = (times(h, each) for each in (q, k, v))
            x = x + F.scaled_dot_product_attention(*heads, is_causal=causal, scale=scale)[0]
            x = x + times(F.gelu(times(F.layer_norm(x, [width]), up)), down)
        return x

    variants = {"split sums": lambda *args: run(*args, times=lambda x, w: in_chunks(x, w, 16))}
    bugs = {
        "no causal mask": lambda *args: run(*args, causal=False),
        "scores unscaled": lambda *args: run(*args, scale=1.0),
        "skips a layer": lambda x, weights: run(x, weights[:-1]),
    }
    return inputs, run, variants, bugs


def convolution(draw):
    channels, side = draw.choice([4, 32]), draw.choice([7, 20])
    gains = torch.randn(8, 1, 1, 1).exp() / channels
    inputs = torch.randn(2, channels, side, side), torch.randn(8, channels, 3, 3) * gains

    def convolve(x, w):
        return F.conv2d(x, w, padding=1)

    variants = {
        "unfolded": lambda x, w: (w.flatten(1) @ F.unfold(x, 3, padding=1)).view(2, 8, side, side),
        "by halves": lambda x, w: sum(map(convolve, x.chunk(2, 1), w.chunk(2, 1))),
    }
    bugs = {
        "flipped kernel": lambda x, w: convolve(x, w.flip(-1, -2)),
        "wrong padding": lambda x, w: F.conv2d(F.pad(x, [1] * 4, "circular"), w),
        "drops a channel": lambda x, w: convolve(x[:, 1:], w[:, 1:]),
    }
    return inputs, convolve, variants, bugs


def attention(draw):
    tokens, width = draw.choice([16, 100]), draw.choice([16, 64])
    inputs = (
        *torch.randn(2, 2, tokens, width),
        activations(draw, 2 * tokens, width).view(2, -1, width),
    )

    def by_hand(q, k, v, reach=1, scale=width**-0.5):
        later = torch.ones(tokens, tokens, dtype=torch.bool).triu(reach)
        return (q @ k.mT * scale).masked_fill(later, -torch.inf).softmax(-1) @ v

    bugs = {
        "sees one ahead": lambda *args: by_hand(*args, reach=2),
        "wrong scale": lambda *args: by_hand(*args, scale=(2 * width) ** -0.5),
        "heads swapped": lambda q, k, v: by_hand(q, k.flip(0), v),
    }

    def fused(q, k, v):
        return F.scaled_dot_product_attention(q[None], k[None], v[None], is_causal=True)[0]

    return inputs, fused, {"by hand": by_hand}, bugs


def rms_norm(draw):
    rows, width = draw.choice([1, 16, 64]), draw.choice([64, 576, 2048])
    inputs = activations(draw, rows, width) * draw.choice([0.02, 1]), 1 + torch.randn(width) / 5

    def scale(x, count=width, epsilon=1e-6):
        wide = x.float() if x.itemsize < 4 else x
        return wide * (wide.square().sum(-1, keepdim=True) / count + epsilon).rsqrt()

    def fused(x, gain, **changes):
        return (scale(x, **changes) * gain).to(x.dtype)

    bugs = {
        "n - 1": lambda x, gain: fused(x, gain, count=width - 1),
        "epsilon 1e-4": lambda x, gain: fused(x, gain, epsilon=1e-4),
        "gain plus 1": lambda x, gain: fused(x, gain + 1),
    }
    return inputs, fused, {"rounds before the gain": lambda x, g: scale(x).to(x.dtype) * g}, bugs


def gate(draw):
    rows, width = draw.choice([1, 24]), draw.choice([96, 1024])
    inputs = torch.randn(rows, width) * draw.choice([1, 3]), activations(draw, rows, width)
    variants = {
        "by a sigmoid": lambda x, up: x * x.sigmoid() * up,
        "by a quotient": lambda x, up: x * up / (1 + (-x).exp()),
    }
    bugs = {
        "GELU": lambda x, up: F.gelu(x) * up,
        "hard swish": lambda x, up: F.hardswish(x) * up,
        "operands swapped": lambda x, up: F.silu(up) * x,
    }
    return inputs, lambda x, up: F.silu(x) * up, variants, bugs


def rotary(draw):
    tokens, width = draw.choice([12, 200]), draw.choice([32, 128])
    inputs = (activations(draw, 2 * tokens, width).view(2, tokens, width),)

    def turned(x, base=1e4, start=0, sign=1, dtype=None):
        speeds = base ** -(torch.arange(0, width, 2).double() / width)
        angles = sign * (start + torch.arange(tokens))[:, None] * speeds
        cos, sin = (each.to(dtype or x.dtype) for each in (angles.cos(), angles.sin()))
        left, right = x.chunk(2, -1)
        return torch.cat([left * cos - right * sin, right * cos + left * sin], -1).to(x.dtype)

    bugs = {
        "another base": lambda x: turned(x, base=1.1e4),
        "position off by one": lambda x: turned(x, start=1),
        "turns backwards": lambda x: turned(x, sign=-1),
    }
    return inputs, turned, {"wide tables": lambda x: turned(x, dtype=torch.float64)}, bugs


def pooling(draw):
    rows, length = draw.choice([4, 32]), draw.choice([20, 300])
    inputs = (activations(draw, rows * length, 64).view(rows, length, 64),)
    variants = {
        "sum, then divide": lambda x: x.sum(1) / length,
        "by halves": lambda x: sum(half.mean(1) for half in x.chunk(2, 1)) / 2,
    }
    bugs = {
        "counts a pad": lambda x: x.sum(1) / (length + 1),
        "drops the first": lambda x: x[:, 1:].mean(1),
        "maximum": lambda x: x.amax(1),
    }
    return inputs, lambda x: x.mean(1), variants, bugs


FAMILIES = {
    "matmul": matmul,
    "softmax": softmax,
    "normalisation": normalisation,
    "network": network,
    "convolution": convolution,
    "attention": attention,
    "RMS norm": rms_norm,
    "gate": gate,
    "rotary": rotary,
    "pooling": pooling,
}


def spoilt(output, draw):
    """The bugs that any kernel can have."""

    def changed(index, value):
        copy = output.clone()
        copy.view(-1)[index] = value
        return copy

    flat, place = output.view(-1), draw.randrange(output.numel())
    width = output.shape[-1]
    row = slice(place - place % width, place - place % width + width)
    return {
        "one value": changed(place, flat[place] + 2 * output.abs().mean()),
        "one row": changed(row, flat[row].roll(1)),
        "tail unwritten": changed(slice(-max(3, width // 8), None), 0),
        "factor 1.02": output * 1.02,
        "shifted": output.roll(1, -1),
    }


@dataclass(frozen=True)
class Case:
    family: str
    format: str
    name: str
    is_bug: bool
    actual: torch.Tensor
    expected: torch.Tensor
    peer: torch.Tensor  # expected in the format under test, for use with the reference
    reference: torch.Tensor
    in_fp64: Callable[[], torch.Tensor] | None = None  # the same bug, with no rounding to hide it

    @property
    def own_error(self):
        """The normalised L2 error that the change makes by itself, in the format's epsilons."""
        changed = self.in_fp64() if self.in_fp64 else self.actual.double()
        error = (changed - self.reference).norm() / self.reference.norm()
        return float(error) / FORMATS[self.format].epsilon

    def comparison(self, told):
        """`told` is "nothing", "format" or "reference"."""
        format = FORMATS[self.format] if told == "format" else None
        expected = self.peer if told == "reference" else self.expected
        pair = Pair(tensor_of(self.actual), tensor_of(expected), format)
        reference = tensor_of(self.reference) if told == "reference" else None
        return finish(compare_pair("", pair, Settings(format=format), reference, thorough=False))


def cases(seeds, families=FAMILIES):
    for seed, family, format in itertools.product(seeds, families, DTYPES):
        draw = random.Random(f"{seed} {family} {format}")
        torch.manual_seed(draw.getrandbits(32))
        inputs, operation, variants, bugs = families[family](draw)
        narrow = [each.to(DTYPES[format]) for each in inputs]
        peer, reference = operation(*narrow), operation(*(each.double() for each in narrow))
        expected = draw.choice([peer, operation(*inputs)])
        right = {name: run(*narrow) for name, run in variants.items()}
        right["wider"] = operation(*(each.double() for each in narrow)).to(DTYPES[format])
        wrong = {name: run(*narrow) for name, run in bugs.items()}
        wrong |= spoilt(draw.choice(list(right.values())), draw)
        widened = draw.random() < 0.5  # saved as FP32, as .float().numpy() does
        for is_bug, outputs in enumerate((right, wrong)):
            for name, output in outputs.items():
                if not any(
                    torch.equal(output, same) for same in [peer, *[*right.values()] * is_bug]
                ):
                    actual = output.float() if widened else output
                    exact = name in bugs and partial(bugs[name], *(x.double() for x in narrow))
                    sides = actual, expected, peer, reference
                    yield Case(family, format, name, bool(is_bug), *sides, exact or None)
        if format != "fp32":  # a narrow kernel inside an FP32 program, as autocast has
            hidden = next(iter(right.values())).float() * 1.1, peer.float() * 1.1
            name = "narrow step inside FP32"
            yield Case(
                family,
                format,
                name,
                False,
                hidden[0],
                expected.float() * 1.1,
                hidden[1],
                reference * 1.1,
            )
