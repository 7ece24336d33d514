from dataclasses import dataclass

HEADER = "| Measure | dagwright | Against | Ratio | Target |\n|---|--:|--:|--:|--:|"


@dataclass
class Row:
    measure: str
    ours: str
    theirs: str
    ratio: float
    target: str = ""  # "≥ N" or "≤ N"

    def __str__(self) -> str:
        ratio = round(self.ratio, 2 if self.ratio < 3 else 1)
        sign, _, bound = self.target.partition(" ")
        missed = bool(bound) and (ratio < float(bound) if sign == "≥" else ratio > float(bound))
        target = f"{self.target}, **missed**" if missed else self.target
        return f"| {self.measure} | {self.ours} | {self.theirs} | {ratio:g} | {target} |"
