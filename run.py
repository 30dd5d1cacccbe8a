"""Install Surefinch into .venv beside this file, then run it.

python run.py            open the chat
python run.py test       run the tests
python run.py ask "…"    or any other surefinch command
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENVIRONMENT = HERE / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
VERSION = (HERE / ".python-version").read_text().strip()


def create_environment() -> None:
    """Make .venv with the Python that the libraries are built for, whichever one runs this file."""
    python = sys.executable if sys.version.startswith(f"{VERSION}.") else shutil.which(f"python{VERSION}")
    if not python:
        sys.exit(f"Surefinch needs Python {VERSION}. Install that, and run this file with it.")
    config = ENVIRONMENT / "pyvenv.cfg"
    outdated = config.exists() and f"version = {VERSION}.".encode() not in config.read_bytes()
    if subprocess.call([python, "-m", "venv", *(["--clear"] if outdated else []), ENVIRONMENT], cwd=HERE):
        sys.exit(f"Python {VERSION} could not create {ENVIRONMENT}; its message is above.")


def install(extras: str) -> None:
    """The stamp is written last, so an interrupted install is taken up again."""
    stamp = ENVIRONMENT / f"installed{extras}"
    wanted = f"{HERE}\n{VERSION}\n".encode() + (HERE / "pyproject.toml").read_bytes()
    if PYTHON.exists() and stamp.exists() and stamp.read_bytes() == wanted:
        return
    create_environment()
    print(f"Installing Surefinch into {ENVIRONMENT} (first run only)…", file=sys.stderr)
    if subprocess.call(
        [PYTHON, "-m", "pip", "install", "--editable", f".{extras}"], cwd=HERE, stdout=sys.stderr
    ):
        sys.exit("The install did not finish; pip's message is above. Run this again to resume.")
    stamp.write_bytes(wanted)


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        install("[test]")
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=HERE)
    install("")
    command = [str(PYTHON), "-P", "-m", "ui", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
