import pytest

from assistant.settings import Settings
from assistant.sources import open_sources
from retrieval.evidence import ITSELF
from retrieval.tables.dates import day_numbers, iso

SPELLINGS = {
    "2020-03-04": ("2020-03-04", "2020/3/4", "20200304", "2020-03-04T23:10:00-05:00", "4 March 2020",
                   "March 4th, 2020 9:30 PM", "4.iii.2020", "4 de marzo de 2020", "04-Mar-2020"),
    "2020-03-25": ("25/03/2020", "3/25/2020 10:15", "25.3.2020"),
    "2020-03": ("2020-03", "03/2020", "Mar 2020", "2020-03-01/2020-03-09", "2020-03-01/09", "2020-03-00"),
    "2020": ("2020", "2020.0", "03/04/2020", "summer 2020", "2020-03-01/2020-06-01", "2020-13-45"),
    "": ("", "NA", "3/4/20", "1990/1995", "2999-01-01", "0000-00-00", "44000"),
}  # fmt: skip


@pytest.mark.parametrize("expected", SPELLINGS)
def test_only_what_is_sure_is_kept(expected):
    cells = SPELLINGS[expected]
    assert {cell: iso(*day_numbers([cell])) for cell in cells} == dict.fromkeys(cells, expected)


@pytest.mark.parametrize(
    ("others", "expected"),
    [(["25/03/2019"], "2020-04-03"), (["03/25/2019"], "2020-03-04"), (["25/03/2019", "03/25/2019"], "2020")],
)
def test_the_column_settles_the_order_of_day_and_month(others, expected):
    assert iso(day_numbers(["03/04/2020", *others])[0]) == expected


def test_an_import_knows_when_a_taxon_was_last_seen(importing, own_dir, taxon, place):
    result = importing(
        "seen.csv",
        "species,country,state,date,year,status\n"
        "Lynx lynx,Canada,Ontario,2019-05-02,,\nLynx lynx,Canada,Ontario,3 June 2018,,\n"
        "Lynx lynx,Canada,Ontario,2024-01-01,,extirpated\nLynx lynx,Canada,Yukon,2021-02-03,,\n"
        "Lynx lynx,Canada,Yukon,,2021,\nLynx lynx,Peru,,,,\nPuma concolor,Peru,,2020-01-01,,captive\n",
    )
    assert "Taxa: 1." in result.stdout and "1 extinct there" in result.stdout
    (stored,) = open_sources(Settings(offline=True, data_dir=own_dir)).imports()
    counts = stored.counts(taxon("Lynx"), ITSELF, list(map(place, ("Ontario", "Canada", "Peru"))))
    assert [count.last_seen for count in counts.values()] == ["2019-05-02", "2021", ""]
    assert stored.listed_in(taxon("Felidae"), place("Peru")) == [taxon("Lynx lynx")]
