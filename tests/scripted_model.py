"""A made-up OpenAI-compatible server, whose chance of saying yes is a function of the question."""

import json
import random
from math import log

from benchmarks.standins import Raw, Server


def refusal(status, message, param=None):
    return Raw(status, json.dumps({"error": {"message": message, "param": param}}).encode())


class ScriptedModel(Server):
    def __init__(self, chance_of_yes):
        super().__init__()
        self.chance_of_yes, self.says = chance_of_yes, "Sapindaceae."

    def reply(self, path, asked):
        question = asked["messages"][0]["content"]
        chance, draws = self.chance_of_yes(question), random.Random(f"{question}{asked.get('seed')}")
        ranked = sorted([(chance, "Yes"), (1 - chance, " no")], reverse=True)
        listed = [{"token": word, "logprob": log(p)} for p, word in ranked[: asked.get("top_logprobs")]]
        logprobs = {"content": [listed[0] | {"top_logprobs": listed}]} if asked.get("logprobs") else None
        choices = []
        for _ in range(asked.get("n", 1)):
            sampled = "Yes." if draws.random() < chance else "No"
            vote = ranked[0][1] if asked.get("temperature") == 0 else sampled
            content = vote if question.endswith("Yes or no.") else self.says
            choices.append({"message": {"content": content}, "finish_reason": "stop", "logprobs": logprobs})
        return {"choices": choices}
