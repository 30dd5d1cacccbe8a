"""A language model behind an OpenAI-compatible server."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import cached_property, lru_cache
from math import exp, log, nan
from statistics import fmean
from typing import Any, NamedTuple

from measures.llm.endpoint import Completion, Endpoint
from measures.llm.reading import PROMPTS, TOP_P, VOTES, Generation, Query, Reading, TaxonomyProbe

CONCURRENT_CALLS, CACHED_PROBES = 4, 20_000
VOTE_TOKENS, NAME_TOKENS = 5, 16
WITH_LOGPROBS = {"temperature": 0, "logprobs": True, "top_logprobs": 20}
SENTENCE = re.compile(r"(?s)(?:(?:Yes|No)[.!]\s+)?.*?[\w)\"”]{2}(?<!\d)[.!?](?=\s|$)")
MIN_PROBABILITY = 1e-9


class PhrasingResult(NamedTuple):
    yes: float
    no: float
    log_odds: float = nan
    surprisal: float = nan


class HostedModel:
    """Uses log-probabilities where the server gives them, and otherwise counts sampled replies."""

    def __init__(self, name: str, base_url: str) -> None:
        self.endpoint = Endpoint(name, base_url)
        self._probe = lru_cache(CACHED_PROBES)(self._probe_accuracy)

    @cached_property
    def has_logprobs(self) -> bool:
        """Some servers list only the chosen token, which says nothing of the other answer."""
        tokens = self._greedy("Is water wet? Yes or no.", VOTE_TOKENS).tokens
        return bool(tokens) and len(tokens[0].top_logprobs or ()) > 1

    def read(self, query: Query) -> Reading:
        vote = self._expected_votes if self.has_logprobs else self._sampled_votes
        with ThreadPoolExecutor(CONCURRENT_CALLS) as pool:
            results = list(pool.map(vote, query.phrasings()))
            accuracies = list(pool.map(self._probe, query.probes))
        return Reading(
            yes=[result.yes for result in results],
            no=[result.no for result in results],
            log_odds=[result.log_odds for result in results] if self.has_logprobs else [],
            dropout_log_odds=[],
            answer_perplexity=exp(fmean(result.surprisal for result in results)),
            name_perplexity=nan,
            quiz_accuracy={probe.rank: share for probe, share in zip(query.probes, accuracies, strict=True)},
        )

    def read_all(self, queries: Sequence[Query]) -> list[Reading]:
        return list(map(self.read, queries))

    def probe_accuracies(self, probes: Sequence[TaxonomyProbe]) -> list[float]:
        return list(map(self._probe, probes))

    def write(
        self, question: str, samples: int, dropouts: int, rate: float, max_tokens: int
    ) -> list[Generation]:
        """No server offers dropout, so there are only the greedy reply and the samples."""
        greedy = self._greedy(question, 2 * max_tokens)
        return list(map(_first_sentence, [greedy, *self._samples(question, 2 * max_tokens, samples)]))

    def _expected_votes(self, question: str) -> PhrasingResult:
        """From the first word's probabilities. An answer that is not listed gets the lowest listed one."""
        tokens = self._greedy(question, VOTE_TOKENS).tokens
        first = next((token for token in tokens if _first_word(token.token)), None)
        if first is None or not first.top_logprobs:
            return self._sampled_votes(question)
        ranked = sorted(((exp(t.logprob), _first_word(t.token)) for t in first.top_logprobs), reverse=True)
        nucleus = [item for n, item in enumerate(ranked) if sum(chance for chance, _ in ranked[:n]) < TOP_P]
        total = max(sum(chance for chance, _ in nucleus), MIN_PROBABILITY)
        highest, lowest = (max(chance, MIN_PROBABILITY) for chance, _ in (ranked[0], ranked[-1]))
        odds = (_mass(ranked, "yes") or lowest) / (_mass(ranked, "no") or lowest)
        yes, no = _mass(nucleus, "yes") / total, _mass(nucleus, "no") / total
        return PhrasingResult(yes, no, log(odds), -log(highest))

    def _sampled_votes(self, question: str) -> PhrasingResult:
        words = [_first_word(reply.text) for reply in self._samples(question, VOTE_TOKENS, VOTES)]
        return PhrasingResult(words.count("yes") / VOTES, words.count("no") / VOTES)

    def _probe_accuracy(self, probe: TaxonomyProbe) -> float:
        question, answer = PROMPTS["taxonomy_question"].format(**asdict(probe)), probe.parent.lower()
        if not self.has_logprobs:
            return fmean(answer in one.text.lower() for one in self._samples(question, NAME_TOKENS, VOTES))
        reply = self._greedy(question, NAME_TOKENS)
        return exp(sum(token.logprob for token in reply.tokens)) if answer in reply.text.lower() else 0.0

    def _greedy(self, question: str, max_tokens: int) -> Completion:
        return self.endpoint.complete(question, max_tokens, **WITH_LOGPROBS)[0]

    def _samples(self, question: str, max_tokens: int, count: int) -> list[Completion]:
        replies: list[Completion] = []
        while (wanted := count - len(replies)) > 0:
            several: dict[str, Any] = {"n": wanted} if wanted > 1 else {}
            replies += self.endpoint.complete(
                question, max_tokens, temperature=1, top_p=TOP_P, seed=len(replies) + 1, **several
            )
        return replies[:count]


def _first_word(text: str) -> str:
    return "".join(re.findall(r"[^\W\d_]+", text.lower())[:1])


def _mass(alternatives: list[tuple[float, str]], answer: str) -> float:
    return sum(chance for chance, word in alternatives if word == answer)


def _first_sentence(completion: Completion) -> Generation:
    """The entropy is missing, as it needs the probability of every token, which no server lists."""
    sentence, tokens = SENTENCE.match(completion.text), completion.tokens
    perplexity = exp(min(-fmean(token.logprob for token in tokens), 50)) if tokens else nan
    text = " ".join((sentence[0] if sentence else completion.text).split())
    return Generation(text, perplexity, nan, bool(sentence) or completion.finished)
