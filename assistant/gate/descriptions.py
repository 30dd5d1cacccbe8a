"""A request's filters in words, for the heading of a list and the title of a brief."""

from assistant.claims import BriefClaim, FilteredClaim, Filters
from retrieval.text import Text

THREATENED = ("CR", "EN", "VU")


def filter_words(filters: Filters) -> tuple[Text, ...]:
    """The adjectives that the filters stand for."""
    kinds = [
        Text(f"lists.filters.{name}")
        for name in ("native", "introduced", "invasive", "endemic")
        if getattr(filters, name)
    ]
    if filters.categories == THREATENED:
        kinds.append(Text("lists.filters.threatened"))
    elif filters.categories:
        names = tuple(Text(f"lists.categories.{code}") for code in filters.categories)
        kinds.append(Text("lists.filters.categories", names=names))
    return tuple(kinds)


def but_not_in(claim: FilteredClaim) -> Text:
    """The claim's place, with any that it excludes: "Panama but not in Costa Rica"."""
    place = Text("general.place", place=claim.place)
    excluded = tuple(Text("general.place", place=other) for other in claim.filters.excluded)
    return Text("lists.but_not_in", place=place, excluded=excluded) if excluded else place


def brief_title(claim: BriefClaim) -> Text | str:
    """What a brief is on: "pangolins (Manidae)", "wildlife in Ecuador", "invasive species in Fiji"."""
    subject = claim.title or Text("briefs.title.species" if claim.filters else "briefs.title.wildlife")
    if claim.taxon and not claim.title:
        subject = Text("briefs.title.taxon", taxon=claim.taxon_name)
    if kinds := filter_words(claim.filters):
        subject = Text("briefs.title.filtered", kinds=kinds, subject=subject)
    return Text("briefs.title.within", subject=subject, place=but_not_in(claim)) if claim.place else subject
