"""A model behind an OpenAI-compatible server. What it cannot supply is missing, and never zero."""

from __future__ import annotations

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import cached_property, lru_cache
from math import exp, log, nan
from statistics import fmean
from typing import Any

from measures.llm.endpoint import Completion, Endpoint
from measures.llm.reading import PROMPTS, TOP_P, VOTES, Query, Reading, Reply, TaxonomyProbe

AT_ONCE = 4
ALTERNATIVES, SHORT_REPLY, NAME_REPLY = 20, 5, 16
WITH_CHANCES = {"temperature": 0, "logprobs": True, "top_logprobs": ALTERNATIVES}
SENTENCE = re.compile(r"(?s)(?:(?:Yes|No)[.!]\s+)?.*?[\w)\"”]{2}(?<!\d)[.!?](?=\s|$)")
UNLISTED = 1e-9


def _word(text: str) -> str:
    return "".join(re.findall(r"[^\W\d_]+", text.lower())[:1])


class HostedModel:
    def __init__(self, name: str, base_url: str) -> None:
        self.endpoint = Endpoint(name, base_url)
        self._quiz = lru_cache(20_000)(self._quiz_accuracy)

    @cached_property
    def gives_chances(self) -> bool:
        """Some servers list only the chosen token, which says nothing of the other answer."""
        reply = self.endpoint.complete("Is water wet? Yes or no.", SHORT_REPLY, **WITH_CHANCES)[0]
        return bool(reply.tokens) and len(reply.tokens[0].top_logprobs or ()) > 1

    def read(self, query: Query) -> Reading:
        questions = [p.format(species=query.species, place=query.place) for p in PROMPTS["phrasings"]]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            votes = list(pool.map(self._weighed if self.gives_chances else self._counted, questions))
            right = list(pool.map(self._quiz, query.quizzes))
        yes, no, log_odds, surprise = map(list, zip(*votes, strict=True))
        return Reading(
            yes=yes,
            no=no,
            log_odds=log_odds if self.gives_chances else [],
            dropout_log_odds=[],
            answer_perplexity=exp(fmean(surprise)),
            name_perplexity=nan,
            quiz_accuracy={quiz.rank: share for quiz, share in zip(query.quizzes, right, strict=True)},
        )

    def read_all(self, queries: Sequence[Query]) -> list[Reading]:
        return list(map(self.read, queries))

    def quiz(self, quizzes: Sequence[TaxonomyProbe]) -> list[float]:
        return list(map(self._quiz, quizzes))

    def write(self, question: str, samples: int, dropped: int, rate: float, longest: int) -> list[Reply]:
        """No server offers dropout, so there are only the greedy reply and the samples."""
        greedy = self.endpoint.complete(question, 2 * longest, **WITH_CHANCES)[0]
        return [_reply(completion) for completion in (greedy, *self._sampled(question, 2 * longest, samples))]

    def _weighed(self, question: str) -> tuple[float, float, float, float]:
        """The paper's votes from the first word's chances. An unlisted answer gets the last one's."""
        tokens = self.endpoint.complete(question, SHORT_REPLY, **WITH_CHANCES)[0].tokens
        first = next((token for token in tokens if _word(token.token)), None)
        if first is None or not first.top_logprobs:
            return (*self._counted(question)[:2], nan, nan)
        ranked = sorted(((exp(t.logprob), _word(t.token)) for t in first.top_logprobs), reverse=True)
        nucleus = [item for n, item in enumerate(ranked) if sum(chance for chance, _ in ranked[:n]) < TOP_P]
        yes, no = (sum(c for c, word in nucleus if word == side) for side in ("yes", "no"))
        bound = max(ranked[-1][0], UNLISTED)
        pro, con = (sum(c for c, word in ranked if word == side) or bound for side in ("yes", "no"))
        whole = max(sum(chance for chance, _ in nucleus), UNLISTED)
        return yes / whole, no / whole, log(pro / con), -log(max(ranked[0][0], UNLISTED))

    def _counted(self, question: str) -> tuple[float, float, float, float]:
        """Elliott and Fortes, section IV: ten replies at a top-p of 0.8."""
        words = [_word(reply.text) for reply in self._sampled(question, SHORT_REPLY, VOTES)]
        return words.count("yes") / VOTES, words.count("no") / VOTES, nan, nan

    def _quiz_accuracy(self, quiz: TaxonomyProbe) -> float:
        question, known = PROMPTS["taxonomy_question"].format(**asdict(quiz)), quiz.parent.lower()
        if not self.gives_chances:
            return fmean(known in reply.text.lower() for reply in self._sampled(question, NAME_REPLY, VOTES))
        reply = self.endpoint.complete(question, NAME_REPLY, **WITH_CHANCES)[0]
        return exp(sum(token.logprob for token in reply.tokens)) if known in reply.text.lower() else 0.0

    def _sampled(self, question: str, longest: int, count: int) -> list[Completion]:
        replies: list[Completion] = []
        while (wanted := count - len(replies)) > 0:
            several: dict[str, Any] = {"n": wanted} if wanted > 1 else {}
            replies += self.endpoint.complete(
                question, longest, temperature=1, top_p=TOP_P, seed=len(replies) + 1, **several
            )
        return replies[:count]


def _reply(completion: Completion) -> Reply:
    """Its first sentence. Entropy needs every token's chance, which no server lists."""
    sentence, tokens = SENTENCE.match(completion.text), completion.tokens
    perplexity = exp(min(-fmean(token.logprob for token in tokens), 50)) if tokens else nan
    text = " ".join((sentence[0] if sentence else completion.text).split())
    return Reply(text, perplexity, nan, bool(sentence) or completion.finished)
