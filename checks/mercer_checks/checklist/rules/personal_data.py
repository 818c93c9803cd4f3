"""Keep customers' details out of the source.

Code is pasted into chats, committed and shared, and whatever is in it goes along. A record that joins an e-mail address
with a phone or card number is reported, in strings, literals and comments alike. Every finding masks such details.

An author's address and long numbers that are neither phones nor cards are fine.

Wrong:

```python
customers = [
    ("a.sample@example.com", "+1 202-555-0101", 80.5),
    ("b.sample@example.com", "+1 202-555-0102", 22.0),
]
```

Right:

```python
customers = [("c001", 80.5), ("c002", 22.0)]
```
"""

from collections.abc import Iterator

from mercer_checks.checklist.events import Record
from mercer_checks.checklist.findings import Evidence, Finding, Sound
from mercer_checks.checklist.study import Study

LEVEL = "error"


def check(study: Study) -> Iterator[Evidence]:
    cells: dict[int, list[Record]] = {}
    for record in study.trace.of(Record):
        cells.setdefault(record.place.cell, []).append(record)
    for records in cells.values():
        count = f"{len(records)} customer-like records" if len(records) > 1 else "a customer-like record"
        yield Finding(
            records[0].place,
            f"The source holds {count} ({', '.join(records[0].holds)}).",
            "Anyone who gets this file, or its history, gets those people's details.",
            "remove them, and load the data from a file that stays out of version control.",
            "masked here",
            observable=False,
        )
    yield Sound(conclusive=True)
