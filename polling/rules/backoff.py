"""How long to leave the gateway alone."""

LONGEST_S = 30
LONGEST_ASKED_S = 3600


def pause_s(failures: int, asked_s: float = 0) -> float:
    """1, 2, 4 … seconds for failures in a row, or longer if the gateway has asked for that."""
    return max(min(2.0 ** min(failures - 1, 10), LONGEST_S), min(asked_s, LONGEST_ASKED_S))
