"""Refuses, and logs, any look-up or connection but to this machine and the model hub.

conftest.py loads it and puts its folder on PYTHONPATH, so it also holds in the processes that tests start.
"""

import os
import sys
from pathlib import Path
from urllib.parse import urlsplit

LOOPBACK = {None, "", "localhost", "127.0.0.1", "::1"}
PROXIES = {urlsplit(value).hostname for name, value in os.environ.items() if name.lower().endswith("s_proxy")}
HUB = ("huggingface.co", ".hf.co")
resolved_the_hub = False


def guard(event, arguments):
    global resolved_the_hub
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0].decode() if isinstance(arguments[0], bytes) else arguments[0]
        if host in PROXIES or (host or "").endswith(HUB):
            resolved_the_hub = True
            return
    elif event == "socket.connect" and isinstance(arguments[1], tuple) and not resolved_the_hub:
        host = arguments[1][0]
    else:
        return
    if host not in LOOPBACK:
        with Path(os.environ["REFUSED_HOSTS_LOG"]).open("a") as log:
            print(host, file=log)
        raise OSError(f"Tests may not call {host}")


sys.addaudithook(guard)
