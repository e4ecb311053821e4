import subprocess
import sys

import pytest

from crowdsim.cli.main import main


@pytest.fixture
def crowdsim(monkeypatch, capsys, tmp_path):
    """Runs the command in `tmp_path`, and gives its status and output."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["crowdsim", *line.split()])
        with pytest.raises(SystemExit) as exit:
            main()
        return subprocess.CompletedProcess(line, exit.value.code, *capsys.readouterr())

    return run
