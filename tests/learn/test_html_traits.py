"""A few hard traits of an HTML app at a time. No answer may be wrong, and hardly one refused."""

import pytest

from fixtures.random_apps import Traits, run_trial

TRAITS = {
    "icons-and-badges-for-tags": {"flag": True, "tags": True, "badges": True, "bulk": True},
    "rejected-forms-and-counts-in-the-menu": {
        "owners": True,
        "rejects_blank": True,
        "counts": True,
        "summary": True,
        "wording": 1,
        "choices": "boxes",
        "priority": True,
    },
    "rows-keyed-by-name": {"owners": True, "name_keys": True, "order": "newest"},
    "by-last-change-in-minutes": {"stamps": "both", "order": "updated", "date_format": "slashes"},
    "history-in-labels": {"log": True, "priority": True, "transition": True, "stamps": "created"},
    "stream-reply": {"comments": True, "reply": "stream", "csrf": "form", "comment_deletion": True},
    "script-reply": {"comments": True, "reply": "script", "counts": True},
    "remembered-filter": {"filters": "plain", "remembers": True, "paging": "offset"},
    "cut-texts-in-cards": {"notes": True, "truncates": True, "markup": "cards", "bulk": True},
    "random-keys-over-pages": {"ids": "uuid", "paging": "page", "owners": True, "order": "newest"},
    "emptied-references": {"owners": True, "owner_deletion": "nullify", "hides_empty": True},
}


@pytest.mark.parametrize("traits", TRAITS.values(), ids=TRAITS)
def test_the_traits_are_learned(traits, tmp_path):
    trial = run_trial(Traits("html", 1, **traits), tmp_path)
    assert [(a.reason, a.detail) for a in trial.answers if a.verdict == "wrong"] == []
    assert trial.counts["right"] >= 0.97 * len(trial.answers)


def test_ages_that_nothing_shows_are_not_made_up(tmp_path):
    """With random keys and a list by name, only each owner's page says which item is older."""
    traits = Traits("html", 1, ids="hex", order="label", owners=True, sort="signed")
    trial = run_trial(traits, tmp_path)
    assert "INSERT INTO _older" in (tmp_path / "seed.sql").read_text()
    assert trial.counts["wrong"] == 0
    assert any(a.verdict == "refused" and "sort=" in a.step.request.url for a in trial.answers)
