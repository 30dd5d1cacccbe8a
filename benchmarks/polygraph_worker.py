"""lm-polygraph's side of benchmarks/polygraph.py. This script runs in that library's own environment.

For each JSON line on standard input, it prints one with the reply, its uncertainty and the seconds taken.
"""

import json
import sys
import time

import torch
from lm_polygraph import WhiteboxModel, estimate_uncertainty
from lm_polygraph.estimators import MaximumSequenceProbability, MonteCarloSequenceEntropy
from lm_polygraph.utils.generation_parameters import GenerationParameters
from transformers import AutoModelForCausalLM, AutoTokenizer

ESTIMATORS = {"probability": MaximumSequenceProbability, "sampling": MonteCarloSequenceEntropy}


def main(name: str, longest: int) -> None:
    # lm-polygraph reads the attention weights, which only this implementation gives.
    weights = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32, attn_implementation="eager")
    settings = GenerationParameters(max_new_tokens=longest)
    model = WhiteboxModel(
        weights, AutoTokenizer.from_pretrained(name), name, "CausalLM", settings, instruct=True
    )
    for request in map(json.loads, sys.stdin):
        start = time.perf_counter()
        result = estimate_uncertainty(model, ESTIMATORS[request["estimator"]](), request["prompt"])
        seconds = time.perf_counter() - start
        reply = {"text": result.generation_text, "uncertainty": float(result.uncertainty), "seconds": seconds}
        print(f"reply {json.dumps(reply)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
