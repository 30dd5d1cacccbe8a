"""A client for an OpenAI-compatible server, which learns from its refusals which options it lacks."""

import os
import re
from dataclasses import dataclass
from typing import Any

import openai

from retrieval.errors import UnusableInputError
from retrieval.sources.http import UNREACHABLE, UNREADABLE, ServiceDownError
from retrieval.text import Text

NAME, OPENAI = Text("models.server.name"), "https://api.openai.com/v1"
OWN_KEY = "SUREFINCH_API_KEY"
SECONDS, RETRIES = 60, 2
THINKING_TOKENS, FEWER_ALTERNATIVES = 2_000, 5
OPTIONAL = ("top_logprobs", "logprobs", "temperature", "top_p", "seed", "max_tokens", "n")
THOUGHT = re.compile(r"(?s)<think>.*?(?:</think>|$)")
SECRET = re.compile(r"\b(?:sk|org|proj)[-_][\w*.-]+|(?<=provided: )\S+|(?<=Bearer )\S+")


@dataclass(frozen=True)
class Completion:
    text: str
    finished: bool
    tokens: list[Any]
    """Each token has a `logprob` and `top_logprobs`. Empty if the server gives no log-probabilities."""


class Endpoint:
    def __init__(self, model: str, base_url: str) -> None:
        self.model = model
        # What was set for OpenAI, its key above all, is sent to no other host.
        is_openai = not base_url or base_url.lower().startswith(OPENAI.removesuffix("v1"))
        self._variable = "OPENAI_API_KEY" if is_openai and not os.environ.get(OWN_KEY) else OWN_KEY
        self._key = os.environ.get(self._variable, "")
        if not (self._key or base_url):
            raise UnusableInputError(Text("models.server.no_key"))
        self._client = openai.OpenAI(
            api_key=self._key.strip() or "none",
            base_url=base_url or OPENAI,
            timeout=SECONDS,
            max_retries=RETRIES,
        )
        if not is_openai:
            self._client.organization = self._client.project = None
            self._client._custom_headers = {}
        self.refused: set[str] = set()
        self.thinks = False
        """Whether the model reasons before it replies, so that its first token is no answer."""

    def complete(self, question: str, max_tokens: int, **wanted: Any) -> list[Completion]:
        """Any of the `wanted` options that the server refuses is dropped, for later calls too."""
        chat: Any = [{"role": "user", "content": question}]
        for _ in range(len(OPTIONAL) + 3):
            options = self._options(max_tokens, wanted)
            try:
                response = self._client.chat.completions.create(model=self.model, messages=chat, **options)
                completions, message = list(map(_completion, response.choices)), response.choices[0].message
            except openai.APIStatusError as error:
                self._handle_refusal(error, options)
                continue
            except openai.APIConnectionError:
                raise ServiceDownError(NAME, UNREACHABLE) from None
            except openai.OpenAIError, ValueError, TypeError, AttributeError, LookupError:
                raise ServiceDownError(NAME, UNREADABLE) from None
            reasoned = any(getattr(message, field, None) for field in ("reasoning", "reasoning_content"))
            silent = not completions[0].text and not completions[0].finished
            if (reasoned or silent) and max_tokens < THINKING_TOKENS and not self.thinks:
                self.thinks = True
                continue
            if len(completions) < options.get("n", 1):
                self.refused.add("n")
            return completions
        raise ServiceDownError(NAME, Text("models.outage.refused"))

    def _options(self, max_tokens: int, wanted: dict[str, Any]) -> dict[str, Any]:
        options = {name: value for name, value in wanted.items() if name not in self.refused}
        if "logprobs" in options and not self.thinks:
            fewer = "top_logprobs" in self.refused
            options["top_logprobs"] = FEWER_ALTERNATIVES if fewer else wanted["top_logprobs"]
        else:
            options = {name: value for name, value in options.items() if "logprobs" not in name}
        # Ollama knows only the older name, and some of OpenAI's models only the newer.
        limit = "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"
        return options | {limit: THINKING_TOKENS if self.thinks else max_tokens}

    def _handle_refusal(self, error: openai.APIStatusError, options: dict[str, Any]) -> None:
        """Note the option that the error blames, or raise another error, as this one may echo the key."""
        body = error.body if isinstance(error.body, dict) else {}
        message, status = str(body.get("message") or error.message), error.status_code
        blamed = f"{body.get('param') or ''} {message}"
        if status in (400, 403, 422, 500):
            for name in (name for name in OPTIONAL if name in options):
                if re.search(rf"(?<![\w\\]){name}(?:_cmpl)?\b", blamed):
                    again = name == "top_logprobs" and options[name] == FEWER_ALTERNATIVES
                    self.refused.add("logprobs" if again else name)
                    return
        if status == 401:
            raise UnusableInputError(Text("models.server.refused_key", variable=self._variable)) from None
        if status >= 500 or (status == 429 and not re.search(r"quota|too large", blamed, re.I)):
            raise ServiceDownError(NAME, Text("models.outage.failing", status=status)) from None
        redacted = SECRET.sub("…", message.replace(self._key, "…") if self._key else message)[:200]
        text = Text("models.server.refused_model", model=self.model, status=status, message=redacted)
        raise UnusableInputError(text) from None


def _completion(choice: Any) -> Completion:
    text = THOUGHT.sub("", choice.message.content or "").strip()
    tokens = (choice.logprobs.content or []) if getattr(choice, "logprobs", None) else []
    return Completion(text, choice.finish_reason != "length", tokens)
