"""Asks a small chat model a question, and prints its answer as it comes.

    python examples/chat.py "Why is the sky blue?"

The first run downloads SmolLM2-135M-Instruct and builds it, which needs `pip install 'opweave[chat]'`.
"""

import argparse
import sys
import time

from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

import opweave
from opweave_bench.decoder import PRECISIONS, SMOLLM, Decoder, smollm_path
from opweave_bench.model_files import downloaded

CAPACITY = 2048


def prompt_for(question: str, tokenizer: Tokenizer) -> list[int]:
    start, end = (tokenizer.token_to_id(mark) for mark in ("<|im_start|>", "<|im_end|>"))
    # A question that spells one of those marks stays text.
    tokenizer.encode_special_tokens = True
    asked, gap, answer = (tokenizer.encode(text).ids for text in (f"user\n{question}", "\n", "assistant\n"))
    return [start, *asked, end, *gap, start, *answer]


def chat(question: str, precision: str, most_tokens: int) -> None:
    tokenizer = Tokenizer.from_file(str(downloaded(SMOLLM, "tokenizer.json")))
    prompt = prompt_for(question, tokenizer)
    if len(prompt) >= CAPACITY:
        raise opweave.Error(f"the question has {len(prompt)} tokens, and the cache only {CAPACITY} places")
    # The decoder passes each cache both as an input and through `out`, so a step writes only its own token.
    decoder = Decoder(opweave.Session(smollm_path(precision), rewrite=True), CAPACITY)
    stream = DecodeStream(skip_special_tokens=True)
    started = time.perf_counter()
    token = int(decoder.feed(prompt)[-1].argmax())
    prompted = time.perf_counter()
    while token != tokenizer.token_to_id("<|im_end|>") and decoder.length < min(
        len(prompt) + most_tokens, CAPACITY
    ):
        print(stream.step(tokenizer, token) or "", end="", flush=True)
        token = int(decoder.feed([token])[-1].argmax())
    reading = len(prompt) / (prompted - started)
    writing = (decoder.length - len(prompt)) / (time.perf_counter() - prompted)
    print(f"\n\n{reading:.0f} tokens per second in the prompt, and {writing:.0f} in the answer")


def main() -> None:
    parser = argparse.ArgumentParser(description="Asks a small chat model a question.")
    parser.add_argument("question")
    parser.add_argument("--precision", choices=PRECISIONS, default="int4")
    parser.add_argument("--tokens", type=int, default=256, help="the longest answer")
    arguments = parser.parse_args()
    try:
        chat(arguments.question.encode(errors="replace").decode(), arguments.precision, arguments.tokens)
    except opweave.Error as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
