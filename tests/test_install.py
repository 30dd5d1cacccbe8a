import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = ("assistant", "measures", "retrieval", "ui")


def test_the_wheel_holds_every_data_file_and_runs_outside_the_checkout(data_dir, library, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        held = set(archive.namelist())
    files = (path for package in PACKAGES for path in (ROOT / package).rglob("*") if path.is_file())
    assert {str(path.relative_to(ROOT)) for path in files if path.suffix != ".pyc"} <= held
    assert sum(path.stat().st_size for path in (tmp_path / "site").rglob("*.safetensors")) < 40_000_000
    script = "import sys, ui.cli.main; assert 'site' in ui.cli.main.__file__; sys.exit(ui.cli.main.main())"
    options = ["map", "leopard", "--quick", "--out", "leopard.svg", "--data-dir", data_dir]
    subprocess.run([sys.executable, "-c", script, *options], cwd=tmp_path / "site", check=True)
    assert "Tanzania: Present" in (tmp_path / "site" / "leopard.svg").read_text(encoding="utf-8")


def test_the_launcher_names_the_python_that_it_cannot_find(tmp_path):
    for name in ("run.py", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / ".python-version").write_text("3.99\n")
    done = subprocess.run([sys.executable, tmp_path / "run.py", "doctor"], capture_output=True, text=True)
    assert (done.returncode, "needs Python 3.99" in done.stderr) == (1, True)
    assert not (tmp_path / ".venv").exists()


def test_every_link_in_the_docs_leads_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], page.name
