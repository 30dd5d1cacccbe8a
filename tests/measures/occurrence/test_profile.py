"""A profile is refused once the data behind its features has changed."""

import pytest

from measures import profile_file
from measures.occurrence import profile
from retrieval.errors import UnusableInputError
from retrieval.library import STATUS_FILE
from retrieval.taxa.spelling import WORDS
from retrieval.taxa.unlisted import unlisted_genera

SHIPPED = profile_file.SHIPPED / profile.EVIDENCE_FILE


@pytest.fixture
def edit_status(monkeypatch, tmp_path):
    def edit(old, new):
        text = STATUS_FILE.read_text(encoding="utf-8")
        assert old in text
        (path := tmp_path / "status.toml").write_text(text.replace(old, new), encoding="utf-8")
        monkeypatch.setattr(profile, "STATUS_FILE", path)

    return edit


def test_an_edited_status_list_needs_a_refit(edit_status, tmp_path, monkeypatch):
    model, refitted = profile.load_evidence(SHIPPED), tmp_path / profile.EVIDENCE_FILE
    edit_status("extinct = [", 'extinct = ["Panthera leo",')
    with pytest.raises(UnusableInputError, match=r"another edition of status\.toml\. Reinstall"):
        profile.load_evidence(SHIPPED)
    profile.save_evidence(model, refitted, {})
    assert profile.load_evidence(refitted).generalist.model == model.generalist.model
    monkeypatch.undo()
    with pytest.raises(UnusableInputError, match=r"another edition of status\.toml\. Refit it"):
        profile.load_evidence(refitted)


def test_comments_layout_and_everyday_names_need_no_refit(edit_status, monkeypatch):
    before = profile.feature_data()
    edit_status("extinct = [", "# A comment.\nextinct=[\n\n")
    monkeypatch.setitem(WORDS["names"], "moggy", "Felis catus")
    assert profile.feature_data() == before


def test_edited_genera_and_wrong_pages_need_a_refit(monkeypatch):
    monkeypatch.setitem(unlisted_genera(), "Newgenus", ("Felidae", 9681))
    monkeypatch.setitem(WORDS, "wrong_pages", [])
    with pytest.raises(UnusableInputError, match=r"another edition of genera\.txt and words\.toml"):
        profile.load_evidence(SHIPPED)


def test_other_prompts_need_a_refit(monkeypatch):
    monkeypatch.setattr(profile, "PROCEDURE", "edited")
    path = SHIPPED.with_name(profile.confidence_file("HuggingFaceTB/SmolLM2-360M-Instruct"))
    with pytest.raises(UnusableInputError, match="other prompts"):
        profile.load_confidence(path, SHIPPED)
