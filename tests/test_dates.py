from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalcore import Hit
from evalcore.dates import read_date

NOW = datetime(2026, 3, 17, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    "value",
    [
        "2026-03-14",
        "2026-03-14T23:30:00.000-08:00",
        "2026-03-14 10:00:00",
        "2026/3/14",
        "20260314",
        "Mar 14, 2026",
        "Saturday, March 14, 2026",
        "14th March 2026",
        "Sat, 14 Mar 2026 07:00:00 GMT",
        "03/14/2026",
        "14.03.2026",
        "3 days ago",
        "50 hours ago",
        *("vor 3 Tagen", "hace 3 días", "il y a 3 jours", "3 天前", "3 дня назад"),
        *("2026年3月14日", "14 mars 2026", "14. März 2026", "14. 3. 2026"),
        "March 14, 2026 at 11:30 PM",
        "Sat, 14 Mar 2026 23:30:00 -0800",
        1773489600,
        "1773489600000",
        [None, "soon", "2026-03-14", "1 week ago"],
        datetime(2026, 3, 14, 5),
    ],
)
def test_spellings_of_one_day(value):
    assert read_date(value, NOW) == date(2026, 3, 14)


@pytest.mark.parametrize(
    "value",
    [
        *("03/04/2026", "March 2026", "2026", "Mar 14", "14/03/26", "2026-02-30", "3m ago", "in 3 days"),
        *("03/04/2026 10:00 AM", "Tue, 03.04.2026", "3. 4. 2026", "2026年3月", "Monday", "10:30", "2026-03"),
        *("1970-01-01T00:00:00Z", "0001-01-01", "9999 years ago", "Marx 14, 2026", "", "N/A", 0, True, {}),
    ],
)
def test_what_names_no_certain_day_is_unknown(value):
    assert read_date(value, NOW) is None


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.dates(date(1971, 1, 1), date(2100, 1, 1)), st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%b %d, %Y"]))
def test_a_date_is_never_misread(day, spelling):
    assert read_date(day.strftime(spelling)) in (day, None)


def test_a_hit_without_a_date_is_dumped_as_it_was_released():
    assert Hit(url="u", published="whenever").model_dump() == {"url": "u", "title": "", "text": ""}
    assert Hit(url="u", text="long", published="Mar 14, 2026").cut(1).published == date(2026, 3, 14)
