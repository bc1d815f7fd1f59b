"""How much ppkit agrees to read."""

LIMITS = {
    "documents": 500_000,
    "rows": 2_000_000,  # blank ones included
    "files": 200_000,
    "columns": 1_000,
    "bytes in one document": 50_000_000,
    "bytes": 1_000_000_000,  # of a table, a folder, or an archive once unpacked
    "bytes in a model": 20_000_000_000,
}


def check_limit(source: object, amount: int, unit: str) -> None:
    if amount > LIMITS[unit]:
        raise ValueError(f"{source} is over the limit of {LIMITS[unit]:,} {unit}; use a part of it")
