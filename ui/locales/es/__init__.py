"""Spanish. Only the safety advice is given in it."""

from pathlib import Path

from ui.locales.catalogue import Catalogue

CATALOGUE = Catalogue(Path(__file__).parent, {})
