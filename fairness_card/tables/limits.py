"""How much a table may hold. docs/reference/untrusted-cards.md lists these limits."""

MB = 2**20

ROW_BYTES = 32 * MB
COLUMNS = 20_000
CELLS = 20_000_000
OUTPUTS_IN_A_CELL = 10**11  # so that the sum over all cells fits 64 bits
PARTS = 100_000
STEP_ROWS = 20_000_000  # that `unpivot` or a list under `from` makes
HELD_ROWS = 5_000_000  # that `pivot` reads, and in the table that a `join` looks rows up in
AGGREGATED_CELLS = 2_000_000
HELD_BYTES = 256 * MB
KEPT_BYTES = 64 * MB  # of a file that several tables read; a larger one is read again for each
TEXT_MADE = 64 * MB  # by one formula, for one batch of rows
TEXT_COPIED = 4096 * MB  # by one step that repeats cells
NESTING = 64
DIGITS = 400  # in a number, and in its exponent's reach
# A compressed file may unpack to UNPACKED_FREELY, and past that to UNPACKED_RATIO times its size.
UNPACKED_FREELY = 64 * MB
UNPACKED_RATIO = 250
PARQUET_ROWS_PER_BYTE = 16
WORKBOOK_BYTES = 1024 * MB
DOWNLOAD_BYTES = 4096 * MB
SILENT_SECONDS = 30.0
DOWNLOAD_SECONDS = 1800.0


def parquet_rows(size: int) -> int:
    return max(UNPACKED_FREELY // 2, PARQUET_ROWS_PER_BYTE * size)


def unpacked(size: int) -> int:
    return max(UNPACKED_FREELY, UNPACKED_RATIO * size)
