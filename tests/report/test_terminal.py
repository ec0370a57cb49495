import io

import numpy as np
import pytest
from builders import campaign, windows
from rich.console import Console

import alarmbench


@pytest.mark.parametrize("height", [24, 40])
def test_the_summary_fits_the_terminal(height):
    scores, truth = campaign(runs=4)
    scores[700] = np.nan
    report = alarmbench.score(
        {"inverted": windows(-scores), "noisy": windows(flag=scores > -2)}, truth, within="2m"
    )
    screen = Console(file=io.StringIO(), force_terminal=True, color_system=None, width=80, height=height)
    screen.print(report)
    lines = screen.file.getvalue().splitlines()
    assert lines[0].startswith("Neither detector is shown to work.")
    assert any(line.startswith("inverted-score") for line in lines)
    assert len(lines) < height
