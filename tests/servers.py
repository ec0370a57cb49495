"""A real Prometheus on loopback, for tests and benchmarks."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import requests


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def backfill(folder, series):
    """`series` gives each series' name with its pairs of Unix seconds and a value."""
    with (folder / "metrics.txt").open("w") as file:
        for name, points in series:
            file.writelines(f"{name} {value} {moment}\n" for moment, value in points)
        file.write("# EOF\n")
    command = (
        "promtool tsdb create-blocks-from openmetrics --quiet --max-block-duration=5000h metrics.txt data"
    )
    subprocess.run(command.split(), cwd=folder, check=True)


@contextmanager
def prometheus(folder, *flags, config=""):
    (folder / "prometheus.yml").write_text(config)
    address = f"127.0.0.1:{free_port()}"
    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    command += ["--storage.tsdb.retention.time=10y", f"--web.listen-address={address}", *flags]
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stderr=log) as process:
        try:
            while not _is_ready(f"http://{address}", folder):
                assert process.poll() is None, (folder / "log").read_text()
                time.sleep(0.05)
            yield f"http://{address}"
        finally:
            process.kill()


def _is_ready(url, folder):
    with suppress(requests.ConnectionError):
        requests.get(f"{url}/-/ready", timeout=10)
        return "Server is ready" in (folder / "log").read_text()
    return False
