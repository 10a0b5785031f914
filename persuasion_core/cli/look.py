"""The commands that show results: `report` and `show`."""

from persuasion_core.cli.options import ItemArgument, LakeArgument, RunOption


def report(lake: LakeArgument, file: str | None = None, run: RunOption = None) -> None:
    """Write one HTML page that explains a run and works offline."""


def show(lake: LakeArgument, item: ItemArgument, run: RunOption = None) -> None:
    """Print one item's scores, its history and what they mean."""
