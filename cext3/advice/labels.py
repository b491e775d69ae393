"""Users' own names, where a table or a figure has little room for them."""

import re


def shortened(name: str, longest: int = 40) -> str:
    """Keep both ends, since names often differ only in the last."""
    tail = min(longest // 4, 10)
    return name if len(name) <= longest else f"{name[: longest - tail - 1]}…{name[-tail:]}"


def short_segment(name: str, longest: int = 40) -> str:
    """Of the items that name a segment that was found, keep the first."""
    return shortened(re.sub(r"^(cluster \d+ \(.*?); .*\)$", r"\1…)", name), longest)
