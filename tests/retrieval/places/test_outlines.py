import pytest

from retrieval.errors import UnusableInputError
from retrieval.places.gazetteer import Level
from retrieval.places.outlines import mapped, units


@pytest.mark.parametrize(("asked", "drawn"), [("Houston, Texas", "Texas"), ("Queensland", "Australia")])
def test_a_place_without_parts_is_drawn_inside_the_nearest_that_has_some(place, asked, drawn):
    assert mapped(place(asked)) == place(drawn)


def test_the_world_has_no_map_by_county():
    with pytest.raises(UnusableInputError, match="can't map the world by county"):
        units(None, Level.COUNTY)
