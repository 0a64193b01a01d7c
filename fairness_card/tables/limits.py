"""How much a table may hold. docs/reference/untrusted-cards.md lists these limits."""

MB = 2**20

ROW_BYTES = 32 * MB
COLUMNS = 20_000
CELLS = 20_000_000
OUTPUTS_IN_A_CELL = 10**11  # so that the sum over all cells fits 64 bits
PARTS = 10_000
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
