"""What `bench` adds to its detectors' time, and what a second core gains. Whole processes, with no cache."""

import json
import os
import subprocess
import sys
import time

STUDY = ["isolation-forest", "one-class-svm", "lstm-autoencoder", "cnn-autoencoder"]
STUDY += ["transformer-autoencoder", "lstm-vae", "deep-svdd", "dagmm"]


def measured(count):
    cores = sorted(os.sched_getaffinity(0))[:count]
    command = [sys.executable, "-m", "alarmbench", "bench", "demo", "--no-cache", "--json"]
    began = time.perf_counter()
    ran = subprocess.run(
        [*command, *(f"--detector={name}" for name in STUDY)],
        capture_output=True,
        check=True,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    wall, report = time.perf_counter() - began, json.loads(ran.stdout)
    assert all(cell["status"] == "done" for cell in report["bench"]["cells"])
    return wall, sum(cell["fit_seconds"] + cell["score_seconds"] for cell in report["bench"]["cells"]), report


(one, inside, report), (two, _, again) = measured(1), measured(2)
assert report["detectors"] == again["detectors"]
print(f"One core: {one:.0f} s, of which {inside:.0f} s in detectors; overhead {one / inside - 1:.1%}")
print(f"Two cores: {two:.0f} s, {one / two:.2f}x")
