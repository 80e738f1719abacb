"""What the benchmarks share."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("EMBERLINE_DATA", ROOT.parent / "shared" / "data"))


def markdown_table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(str(cell) for cell in line) + " |\n" for line in lines)


def print_table(header, rows):
    """Print rows as a Markdown table, ready for the docs."""
    print(markdown_table(header, rows), end="")
