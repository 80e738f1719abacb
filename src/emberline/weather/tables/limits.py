"""The largest tables that are read. Each limit is far above a real file's size."""

MOST_CHARACTERS = 500_000_000
"""Of text, after unpacking. For a workbook, of its XML."""
MOST_ROWS = 10_000_000
LONGEST_LINE = 1_000_000
MOST_COLUMNS = 5_000
MOST_WORKBOOK_CELLS = 20_000_000
MOST_STATIONS = 10_000
MOST_FILES = 10_000
"""That are joined. Together they may be as large as one table."""
