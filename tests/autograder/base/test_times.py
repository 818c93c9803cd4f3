from datetime import datetime

import pytest

from mercer.base.errors import NotGradable
from mercer.base.times import parse_time, zone_named
from mercer.intake.receipt import time_in


@pytest.mark.parametrize(
    ("typed", "utc"),
    [
        ("2030-01-31 23:59 GMT-5", "2030-02-01 04:59"),
        ("2030-01-31 23:59 UTC+1", "2030-01-31 22:59"),
        ("2030-01-31 23:59 UTC+05:30", "2030-01-31 18:29"),
        ("2030-01-31 5pm", "2030-01-31 17:00"),
        ("2030-01-31 5pm Europe/Berlin", "2030-01-31 16:00"),
        ("2030-01-31", "2030-01-31 23:59"),
        ("2030-01-31 00:00", "2030-01-31 00:00"),
    ],
)
def test_a_time_is_read_as_it_is_meant(typed, utc):
    assert parse_time(typed, None, "x") == datetime.fromisoformat(utc)


def test_a_zone_given_as_an_offset_has_its_everyday_sign():
    assert parse_time("2030-01-31 10:00", zone_named("GMT-5"), "x") == datetime(2030, 1, 31, 15)


@pytest.mark.parametrize("zone", ["+0200", "Europe/Athens", "EET"])
def test_a_timestamp_file_is_read_in_the_same_way(zone):
    assert time_in(f"2030-03-04 10:00:00.000000 {zone}\r\n".encode("utf-8-sig")) == datetime(2030, 3, 4, 8)


def test_an_abbreviation_needs_the_exchanges_zone():
    assert time_in(b"2030-07-04 10:00:00 PDT", zone_named("America/Los_Angeles")) == datetime(2030, 7, 4, 17)
    with pytest.raises(NotGradable, match="Lateness cannot be told"):
        time_in(b"2030-07-04 10:00:00 PDT")
