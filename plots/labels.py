"""Names and numbers as the figures and the report both print them."""

from plots.results import Row


def format_size(count: float) -> str:
    for unit, factor in ("MiB", 1 << 20), ("KiB", 1 << 10):
        if count >= factor:
            return f"{count / factor:g} {unit}"
    return f"{count:g} B"


def format_transport(row: Row) -> str:
    transport = {"default": "", "tcp": ", TCP"}.get(row["transport"], f", {row['transport']}")
    checker = f" under {row['checker']}" if "checker" in row else ""
    return f"{row['library']}{checker}{transport}"


def format_launch(row: Row) -> str:
    """Rows with the same label are comparable: one run, library, transport and rank count."""
    ranks = "" if row["ranks"] == 2 else f", {row['ranks']} ranks"
    return format_transport(row) + ranks + (", oversubscribed" if row["oversubscribed"] else "")
