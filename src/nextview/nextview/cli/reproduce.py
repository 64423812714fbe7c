"""`nextview reproduce`: each experiment is the module `reproduce_NAME` in this package."""

import argparse

from nextview.cli import reproduce_attention, reproduce_limits

EXPERIMENTS = {
    "limits": (reproduce_limits, "Derichs and Niemann: five ways to handle a move past a limit, on four toy figures"),
    "attention": (reproduce_attention, "Paletta, Fritz and Seifert: learned against random saccades"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    experiments = parser.add_subparsers(title="experiments", metavar="EXPERIMENT", required=True)
    for name, (module, summary) in EXPERIMENTS.items():
        experiment = experiments.add_parser(name, help=summary, description=f"{summary}.")
        module.add_arguments(experiment)
        experiment.set_defaults(experiment=module.run)


def run(args: argparse.Namespace) -> int:
    return int(args.experiment(args))
