"""The types on disk are apart from the public ones, so a new public field must be given a place there."""

import pytest

from evalcore.records import Call, Grade, Hit, SentRequest, Trial, Try, Usage, Verdict
from evalcore.store import schema

STORED_AS = {
    Call: [schema.CallRow, schema.CallText],
    Trial: [schema.TrialRow],
    Verdict: [schema.VerdictRow],
    Grade: [schema.StoredGrade],
    Hit: [schema.StoredHit],
    Usage: [schema.StoredUsage],
    SentRequest: [schema.StoredRequest],
    Try: [schema.StoredTry],
}


@pytest.mark.parametrize("public", STORED_AS)
def test_every_public_field_is_stored(public):
    stored = {name for kind in STORED_AS[public] for name in kind.__struct_fields__}
    assert set(public.model_fields) - stored == set()
