"""Records a real model's answers to questions.toml, for scoring/.

pip install transformers; python training/record_logprobs.py. It downloads the model (1 GB), and
takes about two minutes on one core.
"""

import json
import tomllib
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download  # type: ignore[import-not-found]
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer  # type: ignore[import-not-found]

from floatlab.experiments.scoring.recordings import RECORDINGS_FILE, RECORDINGS_VERSION, Question

MODEL = "google/flan-t5-base"
TOP = 20  # the most that OpenAI's API gives
DECIMALS = 3  # every page downloads the file


def questions() -> Iterator[Question]:
    written = tomllib.loads(Path(__file__).with_name("questions.toml").read_text(encoding="utf-8"))
    for topic, rows in written["lettered"].items():
        for index, (text, right, *options) in enumerate(rows):
            options.insert(index % 4, right)  # so that always saying "A" scores one in four
            yield Question(topic, text, tuple(options), right)
    for topic, texts in written["probes"].items():
        yield from (Question(topic, text) for text in texts)


class Model:
    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(MODEL)
        self.network = AutoModelForSeq2SeqLM.from_pretrained(MODEL, dtype=torch.float32)

    def spelling(self, token: torch.Tensor) -> str:
        """`decode` would drop the space that tells " B" from "B"."""
        return str(self.tokenizer.convert_ids_to_tokens(int(token))).replace("▁", " ")

    def top_logprobs(self, prompt: str) -> dict[str, float]:
        """One forward pass."""
        start = torch.tensor([[self.network.config.decoder_start_token_id]])
        output = self.network(
            **self.tokenizer(prompt, return_tensors="pt"), decoder_input_ids=start
        )
        logprobs, tokens = output.logits[0, -1].log_softmax(-1).topk(TOP)
        pairs = zip(tokens, logprobs.tolist(), strict=True)
        return {self.spelling(token): round(logprob, DECIMALS) for token, logprob in pairs}

    def greedy(self, prompt: str) -> list[str]:
        """The tokens from transformers' own decoding loop. It sees nothing of `top_logprobs`."""
        inputs = self.tokenizer(prompt, return_tensors="pt")
        (tokens,) = self.network.generate(**inputs, do_sample=False, num_beams=1, max_new_tokens=8)
        return [self.spelling(t) for t in tokens if int(t) not in self.tokenizer.all_special_ids]

    def record(self, question: Question) -> dict[str, Any]:
        prompts = [question.prompt(reverse) for reverse in question.orders]
        replies = [{"greedy": self.greedy(p), "top": self.top_logprobs(p)} for p in prompts]
        return question._asdict() | {"replies": replies}


def main() -> None:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    model = Model()
    source = {
        "model": MODEL,
        "revision": Path(hf_hub_download(MODEL, "config.json")).parent.name,
        "libraries": {name: version(name) for name in ("torch", "transformers")},
    }
    recording = {
        "version": RECORDINGS_VERSION,
        **source,
        "questions": list(map(model.record, questions())),
    }
    text = json.dumps(recording, separators=(",", ":"), ensure_ascii=False)
    RECORDINGS_FILE.write_text(text.replace('{"topic"', '\n{"topic"') + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
