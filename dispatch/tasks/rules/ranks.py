def rank_of(priority: int, at_risk: bool) -> float:
    """Work that risks a due time goes first within its priority, and never before a higher one."""
    return priority + 0.5 * at_risk
