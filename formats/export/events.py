"""A run's events as tables."""

from dataclasses import dataclass
from datetime import datetime

import msgspec

from ...models.event import Update
from ..events import EventFold
from ..tables import UPDATE_ONLY_FIELDS, Table, columns_of, event_columns

CSV_SAMPLES = 3

_TIMES = ("start", "end", "detected_at")
_PLAIN_FIELDS = (
    *("id", "status", "title", "category", "confidence", "unconfirmed", "place", "lat", "lon", "radius_m"),
    *("cell", "posts", "authors", "scale", *_TIMES, "timezone"),
)


@dataclass(frozen=True)
class Events:
    """In order of first report. An event that has merged into another is part of that one."""

    public: list[Update]
    private: list[Update]
    merged: int
    fold: EventFold

    @staticmethod
    def of(fold: EventFold) -> "Events":
        events = [event for event in map(fold.present, fold) if event.status != "merged"]
        events.sort(key=lambda event: (datetime.fromisoformat(event.detected_at), event.id))
        public, private = ([each for each in events if each.private == kind] for kind in (False, True))
        return Events(public, private, len(fold) - len(events), fold)

    def nested(self, typed_times: bool) -> Table:
        """With the fields of events.jsonl. Typed times lose their offsets, but `timezone` stays."""
        columns = event_columns()
        rows = []
        for event in self.public:
            row = msgspec.to_builtins(event) | {"post_ids": self.fold.post_ids(event.id)}
            for name in UPDATE_ONLY_FIELDS:
                row.pop(name, None)
            if typed_times:
                row |= {name: datetime.fromisoformat(row[name]) for name in _TIMES}
            rows.append(row)
        return Table(columns | dict.fromkeys(_TIMES if typed_times else (), datetime), rows)

    def flat(self) -> Table:
        """For a spreadsheet, which knows no offsets, and whose cells cannot hold a large event's ids."""
        kinds, samples = columns_of(Update), [f"sample_{n + 1}" for n in range(CSV_SAMPLES)]
        texts = ("local_start", "local_end", "keywords", "checks_passed", "checks_failed", *samples)
        rows = [
            {name: getattr(event, name) for name in _PLAIN_FIELDS}
            | dict.fromkeys(samples, "")
            | dict(zip(texts, _texts(event), strict=False))
            for event in self.public
        ]
        return Table({name: kinds[name] for name in _PLAIN_FIELDS} | dict.fromkeys(texts, str), rows)


def _texts(event: Update) -> list[str]:
    return [
        *(time[:19].replace("T", " ") for time in (event.start, event.end)),
        " ".join(event.keywords),
        *(
            " ".join(name for name, check in event.evidence.items() if check.verdict == verdict)
            for verdict in ("pass", "fail")
        ),
        *(post.text for post in event.samples),
    ]
