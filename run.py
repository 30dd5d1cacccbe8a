"""Install Surefinch into .venv beside this file, then run it.

python run.py            open the chat
python run.py test       run the tests
python run.py ask "…"    or any other surefinch command
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENVIRONMENT = HERE / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """The stamp is written last, so an interrupted install is taken up again."""
    stamp = ENVIRONMENT / f"installed{extras}"
    wanted = f"{HERE}\n".encode() + (HERE / "pyproject.toml").read_bytes()
    if PYTHON.exists() and stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing Surefinch into {ENVIRONMENT} (first run only)…", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    if subprocess.call(
        [PYTHON, "-m", "pip", "install", "--editable", f".{extras}"], cwd=HERE, stdout=sys.stderr
    ):
        sys.exit("The install did not finish; pip's message is above. Run this again to resume.")
    stamp.write_bytes(wanted)


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file runs before the project's requirements apply)
        sys.exit("Surefinch needs Python 3.11 or later.")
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
