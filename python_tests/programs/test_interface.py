"""What a released program may rely on stays as tests/interface.txt records it."""

from tools.interface import offered, recorded


def test_the_record_is_kept_and_complete():
    now, before = offered(), recorded()
    assert sorted(before - now) == [], "released: keep them, or give an upgrade step"
    assert sorted(now - before) == [], "these are new: run `make interface`"
