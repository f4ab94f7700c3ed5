from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    id: str
    severity: str
    title: str
    explanation: str
    fix: str
    kinds: tuple[str, ...] = ()  # findings of these kinds belong to this check, unless their oracle names another
