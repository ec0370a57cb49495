"""The command line: arguments in, one call, a result out. Heavy imports wait for the call."""

import click

from alarmbench._version import __version__
from alarmbench.cli.bench_command import bench
from alarmbench.cli.campaign_commands import campaign
from alarmbench.cli.dataset_commands import dataset_group
from alarmbench.cli.demo_command import demo
from alarmbench.cli.evaluation_commands import compare, score
from alarmbench.cli.history_commands import history
from alarmbench.cli.nab_command import nab
from alarmbench.cli.replay_command import replay
from alarmbench.cli.review_command import review
from alarmbench.cli.shell import Commands
from alarmbench.cli.tune_command import tune


@click.group(
    cls=Commands,
    commands=[bench, campaign, compare, dataset_group, demo, history, nab, replay, review, score, tune],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="alarmbench")
def main() -> None:
    """Is this anomaly detector any good? Start with: alarmbench demo"""
