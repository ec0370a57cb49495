"""Writes a simulated month of error ratios (metrics.txt) and its incidents (incidents.csv)."""

import csv
import math
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

START = datetime(2026, 3, 1, tzinfo=UTC)
MINUTES = 30 * 1440
SERVICES = ("cart", "checkout", "search")
draw = random.Random(1)


def normal_ratios() -> list[float]:
    """A daily cycle with noise, and about three harmless spikes a day."""
    ratios = [
        (0.008 + 0.003 * math.sin(2 * math.pi * minute / 1440)) * draw.lognormvariate(0, 0.25)
        for minute in range(MINUTES)
    ]
    for minute in draw.sample(range(MINUTES - 3), 90):
        for spike in range(minute, minute + draw.randint(1, 3)):
            ratios[spike] += draw.uniform(0.04, 0.1)
    return ratios


ratios = {service: normal_ratios() for service in SERVICES}
with Path("incidents.csv").open("w", newline="") as file:
    sheet = csv.writer(file)
    sheet.writerow(["ID", "Start", "End", "Service", "Title"])
    for number in range(15):
        service, lift = draw.choice(SERVICES), draw.uniform(0.03, 0.08)
        first = number * 2880 + draw.randint(200, 2600)
        after = first + draw.randint(25, 90)
        for minute in range(first, after):
            ratios[service][minute] += lift * draw.uniform(0.8, 1.2)
        times = (f"{START + timedelta(minutes=minute):%Y-%m-%d %H:%M} UTC" for minute in (first, after))
        sheet.writerow([f"INC-{101 + number}", *times, service, f"Errors on {service}"])

with Path("metrics.txt").open("w", newline="\n") as file:
    for service in SERVICES:
        for minute, ratio in enumerate(ratios[service]):
            file.write(
                f'error_ratio{{service="{service}"}} {ratio:.5f} {START.timestamp() + 60 * minute:.0f}\n'
            )
    file.write("# EOF\n")
