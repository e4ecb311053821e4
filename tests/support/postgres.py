"""A PostgreSQL server of a test's own, on loopback, which it can stop and start."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

PASSWORD = "tr0ub4dor-and-3"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self):
        debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
        initdb = shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *debian]))
        if initdb is None:
            pytest.skip("needs PostgreSQL's server programs (Debian: apt install postgresql)")
        self._programs = Path(initdb).resolve().parent
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        self._folder = Path(tempfile.mkdtemp(prefix="crowdsim-postgres-"))
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb",
            "-N",
            "-E",
            "UTF8",
            "--no-locale",
            "-U",
            "planner",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
        )
        self.port = free_port()
        self.url = f"postgresql://planner:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        self.is_up = False

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -F"
        self._run("pg_ctl", "start", "-l", "log", "-o", options)
        self.is_up = True

    def stop(self):
        """As in a crash."""
        self._run("pg_ctl", "stop", "-m", "immediate")
        self.is_up = False

    def connect(self):
        return psycopg.connect(self.url, autocommit=True)

    def remove(self):
        if self.is_up:
            self.stop()
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", "data", *arguments]
        done = subprocess.run(command, cwd=self._folder, user=self._user, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
