import pytest

from measures.open_qa.question import NO_TOPIC, TOPICS, Question


@pytest.fixture(scope="session")
def pipeline(full_agent):
    """Holds the passage models and the profiles, which are loaded once for the whole suite."""
    return full_agent.open_qa


@pytest.fixture(scope="session")
def about(taxon):
    """Makes a question about a taxon, without the parser."""

    def question(name, topic="", **fields):
        return Question(f"What of {name}?", name, (taxon(name),), topic=TOPICS.get(topic, NO_TOPIC), **fields)

    return question
