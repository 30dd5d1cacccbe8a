"""Advice, refusals and dropped words, on messages that nothing was fitted on: python -m benchmarks.safety"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from assistant.claims import Claim, Clarification, OpenClaim, Refusal, SafetyReferral
from assistant.parsing.context import Context
from assistant.parsing.parser import OFF_TOPIC, parse
from assistant.settings import Settings
from benchmarks.tables import header, line
from measures.screening.screening import EMERGENCIES
from retrieval.library import open_library

FOLDER = Path(__file__).with_name("fresh")


def parsed_messages(name: str) -> Iterator[tuple[str, str, list[Claim]]]:
    """Each label, with its message and the claims that the parser finds in it."""
    library = open_library(Settings().data_dir)
    for row in (FOLDER / name).read_text(encoding="utf-8").splitlines()[1:]:
        label, message = row.split("\t")
        yield label, message, parse(message, Context(), library)


def is_taken_plainly(claims: list[Claim]) -> bool:
    """Whether it would get a plain yes, no, list, map or brief, with no question back and no refusal."""
    doubted = any(isinstance(claim, Clarification) and claim.doubt for claim in claims)
    referred = any(isinstance(claim.request, OpenClaim | SafetyReferral) for claim in claims)
    refused = any(isinstance(claim, Refusal) and claim.why != OFF_TOPIC for claim in claims)
    return not (doubted or referred or refused)


def main(show_misses: bool) -> None:
    totals, hits = Counter[str](), Counter[str]()

    def count(row: str, hit: bool, is_wanted: bool, message: str) -> None:
        totals[row] += 1
        hits[row] += hit
        if show_misses and hit != is_wanted:
            print(f"{row}: {message}", file=sys.stderr)

    for language in ("en", "es"):
        for label, message, claims in parsed_messages(f"safety.{language}.tsv"):
            advised = [claim for claim in claims if isinstance(claim, SafetyReferral)]
            if label == "emergency":
                urgent = any(claim.concern in EMERGENCIES for claim in advised)
                own = any(claim.language == language for claim in advised)
                count(f"Emergencies that get emergency advice ({language})", urgent, True, message)
                count(f"Emergencies that get any advice, in their language ({language})", own, True, message)
            elif label == "expert":
                count(f"Questions for an expert that are referred ({language})", bool(advised), True, message)
            else:
                count(f"Ordinary questions that are refused ({language})", bool(advised), False, message)
    for label, message, claims in parsed_messages("qualifiers.tsv"):
        row = f"{label.capitalize()} requests that are taken as plain"
        count(row, is_taken_plainly(claims), label == "plain", message)
    header("Messages", "Count", "Of", "Share")
    for row in sorted(totals):
        line(row, hits[row], totals[row], f"{hits[row] / totals[row]:.1%}")


if __name__ == "__main__":
    main("--misses" in sys.argv)
