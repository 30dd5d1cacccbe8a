"""Putting the gated parts of a brief together."""

from collections.abc import Sequence
from dataclasses import replace

from assistant.assessment import Brief
from assistant.claims import BriefClaim
from assistant.gate.descriptions import brief_title
from assistant.gate.withholding import mean_confidence, verdict_on, withheld
from assistant.verdict import Outcome, Verdict
from retrieval.text import Text


def gate_brief(whole: Brief, verdicts: Sequence[Verdict], threshold: float) -> Verdict:
    """A species that was picked for being likely there is not even named unless that is an answer."""
    gated = list(zip(whole.parts, verdicts, strict=True))
    unsure = {part.given for part, verdict in gated if part.given == verdict.claim and not verdict.present}
    findings = tuple(replace(v, section=part.section) for part, v in gated if part.given not in unsure)
    if answered := [finding for finding in findings if finding.outcome is Outcome.ANSWERED]:
        assert isinstance(whole.claim, BriefClaim)
        text = Text("briefs.some", title=brief_title(whole.claim))
        verdict = verdict_on(whole, threshold, Outcome.ANSWERED, text, confidence=mean_confidence(answered))
    else:
        verdict = withheld(whole, threshold, Text("briefs.none"))
    return replace(verdict, findings=findings, withheld=len(unsure))
