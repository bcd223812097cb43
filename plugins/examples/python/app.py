"""A severity policy: a blocker whose summary matches a regular expression is hard."""

import json
import re

from wit_world import exports
from wit_world.exports.policy import Decision, Record, Severity

CRITICAL = {Severity.PROOF_CRITICAL, Severity.CLOSURE_CRITICAL}
BLOCKING_KINDS = {
    "blocker",
    "clarification-request",
    "human-escalation",
    "human-feedback",
    "request",
}


class Policy(exports.Policy):
    """The `policy` interface of the `severity-policy` world."""

    def decide(self, settings: str, now: int, records: list[Record]) -> list[Decision]:
        """Return one decision per record, in the same order."""
        pattern = json.loads(settings).get("pattern", "data loss|outage")
        alarm = re.compile(pattern, re.IGNORECASE)
        return [judge(record, alarm) for record in records]


def judge(record: Record, alarm: re.Pattern[str]) -> Decision:
    """Raise an alarming blocker. The host refuses to lower a critical one."""
    found = alarm.search(record.summary)
    if found and record.kind == "blocker" and record.declared_severity not in CRITICAL:
        print(f"{record.id} matches")  # This goes to wave's log.
        return Decision(record.id, Severity.HARD, True, f"it says {found[0]}", None)
    return record.earlier or as_declared(record)


def as_declared(record: Record) -> Decision:
    """Decide for a record that no policy before this one has judged."""
    blocking = record.declared_blocking
    if blocking is None:
        blocking = record.kind in BLOCKING_KINDS
    usual = Severity.SOFT if blocking else Severity.ADVISORY
    severity = record.declared_severity or usual
    return Decision(record.id, severity, blocking, "nothing in it alarms", None)
