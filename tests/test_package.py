import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = {"crowdsim": "crowdsim", "kernels": "crowdsim/kernels", "scenes": "crowdsim/scenes"}


def test_the_wheel_holds_every_file_and_runs_the_demo_elsewhere(tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    for folder in FOLDERS:
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    expected = {
        f"{home}/{path.relative_to(source / folder).as_posix()}"
        for folder, home in FOLDERS.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }

    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True, cwd=tmp_path)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == expected
        wheel.extractall(installed)

    program = "from crowdsim.cli import main; print(main.__file__); main.main()"
    done = subprocess.run(
        [sys.executable, "-c", program, "demo", "out", "--visitors", "20"],
        check=True, capture_output=True, text=True, cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(installed)},
    )  # fmt: skip
    assert done.stdout.startswith(str(installed))
    assert {"run.h5", "density.png", "report.html"} <= {
        p.name for p in (tmp_path / "out").iterdir()
    }
