"""A loopback stand-in for the web services. Its replies are made up, in the documented shapes."""

from benchmarks.standins.gbif import match
from benchmarks.standins.server import HANG_UP, Raw, Server
from benchmarks.standins.services import Services

__all__ = ["HANG_UP", "Raw", "Server", "Services", "match"]
