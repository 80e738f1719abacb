import pkgutil
import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")
TABLE = PAGE.partition("|---|---|---|\n")[2].partition("\n\n")[0]
ROWS = [line.strip("| ").split(" | ")[1:] for line in TABLE.splitlines() if "| | |" not in line]
UNITS = {"MB": 10**6, "MiB": 2**20, "megapixels": 10**6}


@pytest.mark.parametrize(("stated", "constant"), ROWS)
def test_a_stated_limit_is_the_one_in_the_code(stated, constant):
    number, unit = re.fullmatch(r"([\d,]+) ?(\w*)", stated).groups()
    scale = 1 if constant.endswith("_MB`") else UNITS.get(unit, 1)
    module, _, name = constant.strip("`").rpartition(".")
    assert int(number.replace(",", "")) * scale == pkgutil.resolve_name(
        f"emberline.{module}:{name}"
    )
