"""Many inspections as one report, grouped by kind."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .. import __version__
from ..errors import printable
from ..findings import Finding, Severity
from ..wording import count_of
from .inspection import Inspection

_MOST_CAUSES = 200
_MOST_LINES = 40
_HEADINGS = {"fault": "Faults", "warning": "Warnings", "note": "Notes"}
_TALLIES = {
    "codecs": "Codecs, by segment",
    "formats": "Pixel formats",
    "unknown_classes": "Classes of which only the properties are read",
    "unread_bytes": "Bytes left unread, by class",
}


@dataclass
class Group:
    first: Finding
    count: int = 0
    causes: Counter[str] = field(default_factory=Counter)


class Report:
    def __init__(self) -> None:
        self.packages = 0
        self.exports = 0
        self.games: Counter[str] = Counter()
        self.groups: dict[tuple[str, str], Group] = {}  # By level and kind.
        self.tallies: dict[str, Counter[str]] = {name: Counter() for name in _TALLIES}

    @property
    def faults(self) -> int:
        return sum(group.count for (level, _), group in self.groups.items() if level == "fault")

    def add(self, inspection: Inspection) -> None:
        self.packages += 1
        self.exports += inspection.exports
        if inspection.game:
            versions = ", ".join(f"{name} {value}" for name, value in inspection.versions.items())
            self.games[f"{inspection.game} ({versions})"] += 1
        for name, tally in self.tallies.items():
            tally.update(getattr(inspection, name))
        for finding in inspection.findings:
            level = min(finding.severity, Severity.FAULT).name.lower()
            group = self.groups.setdefault((level, finding.kind), Group(finding))
            group.count += 1
            if finding.cause in group.causes or len(group.causes) < _MOST_CAUSES:
                group.causes[finding.cause] += 1

    def summary(self) -> str:
        found = count_of(self.faults, "fault") if self.faults else "no fault"
        read = f"{count_of(self.packages, 'package')} and {count_of(self.exports, 'export')}"
        return f"Checked {read}: {found}"

    def as_json(self) -> dict[str, Any]:
        findings = [
            {
                "level": level,
                "kind": kind,
                "count": group.count,
                "first": {name: getattr(group.first, name) for name in Finding._fields[2:]},
                "causes": dict(group.causes),
            }
            for (level, kind), group in sorted(self.groups.items())
        ]
        return {
            "version": __version__,
            "packages": self.packages,
            "exports": self.exports,
            "faults": self.faults,
            "games": dict(self.games),
            "findings": findings,
            **{name: dict(tally.most_common()) for name, tally in self.tallies.items()},
        }

    def as_text(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def _lines(self) -> Iterator[str]:
        yield f"NRS Importer {__version__}. {self.summary()}."
        yield from _counted(self.games, "  ")
        for level, heading in _HEADINGS.items():
            groups = {kind: g for (at, kind), g in sorted(self.groups.items()) if at == level}
            if groups:
                yield from ("", heading)
            for kind, group in groups.items():
                yield f"  {kind}: {group.count:,}"
                yield f"    first: {group.first}"
                if len(group.causes) > 1:
                    yield from _counted(group.causes, "    ")
        for name, heading in _TALLIES.items():
            if self.tallies[name]:
                yield from ("", heading, *_counted(self.tallies[name], "  "))


def _counted(tally: Counter[str], indent: str) -> Iterator[str]:
    for text, count in tally.most_common(_MOST_LINES):
        yield f"{indent}{count:>7,}  {text}"
    if len(tally) > _MOST_LINES:
        yield f"{indent}         and {len(tally) - _MOST_LINES:,} more; --json has them"
