"""How much a file may hold. Each limit is far above real use, and is there to fail fast on the wrong file."""

from evalcore.errors import Refusal

MAX_BYTES = 256 * 2**20  # of a compressed format, also once unpacked
MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000
MAX_CELL_CHARS = 1_000_000
MAX_DEPTH = 50
# A compressed file can hold gigabytes in no room at all, which real data never does. So a small file may
# unpack only to these, and a larger one to more in proportion. A value takes some 100 bytes to hold.
MAX_UNPACKED_BYTES = 64 * 2**20
MAX_UNPACKED_BYTES_PER_BYTE = 200
MAX_VALUES = 4_000_000
MAX_VALUES_PER_BYTE = 2


def check_rows(rows: int, where: object) -> None:
    if rows > MAX_ROWS:
        raise Refusal(f"{where} has more than {MAX_ROWS:,} rows, which is the limit. Use a part of it.")


def check_columns(columns: int, where: object) -> None:
    if columns > MAX_COLUMNS:
        raise Refusal(f"{where} has more than {MAX_COLUMNS:,} columns, which is the limit. Remove some.")


def unpacked_limit(file_bytes: int) -> int:
    return min(MAX_BYTES, max(MAX_UNPACKED_BYTES, MAX_UNPACKED_BYTES_PER_BYTE * file_bytes))


def check_unpacked(size: int, file_bytes: int, where: object) -> None:
    limit = unpacked_limit(file_bytes)
    if size > limit:
        raise Refusal(
            f"{where}, unpacked, holds more than {limit // 2**20} MB, which is the limit for a file of its "
            "size. Use a part of it."
        )


def check_text(characters: int, where: object) -> None:
    if characters > MAX_BYTES:
        raise too_large(f"{where}, unpacked,")


def check_values(values: int, file_bytes: int, where: object) -> None:
    """For the cells and list items of a compressed file."""
    if values > MAX_VALUES and values > MAX_VALUES_PER_BYTE * file_bytes:
        raise too_many_values(where)


def too_many_values(where: object) -> Refusal:
    return Refusal(f"{where}, unpacked, holds too many values for a file of its size. Use a part of it.")


def too_large(where: object) -> Refusal:
    return Refusal(f"{where} holds more than {MAX_BYTES // 2**20} MB, which is the limit. Use a part of it.")


def too_long(where: object) -> Refusal:
    return Refusal(f"{where} has a cell of more than {MAX_CELL_CHARS:,} characters, the limit. Shorten it.")


def too_deep(where: object) -> Refusal:
    return Refusal(f"{where} is nested more than {MAX_DEPTH} levels deep, which is the limit. Flatten it.")
