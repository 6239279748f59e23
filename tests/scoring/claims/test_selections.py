"""Claims about the rows of a log that several names pick out."""

import pytest

from benchmarks.labelled import labelled
from explain_eval import check

ROWS = """
7101 2025-03-03 Nadia refund closed
7102 2025-03-03 Nadia refund closed
7103 2025-03-03 Oskar login open
7104 2025-03-04 Nadia refund open
7105 2025-03-04 Oskar shipping closed
7106 2025-03-04 Oskar shipping closed
7107 2025-03-05 Wen login escalated
7108 2025-03-05 Nadia shipping closed
7109 2025-03-05 Oskar shipping open
7110 2025-03-06 Wen login closed
7111 2025-03-06 Nadia refund closed
"""
DESK = {
    "tickets": [
        {"id": int(number), "opened": day, "agent": {"name": agent}, "topic": topic, "status": status}
        for number, day, agent, topic, status in map(str.split, ROWS.strip().splitlines())
    ]
}
SENTENCES = """
Nadia handled ⟦five¦six¦count⟧ tickets.
Oskar had ⟦three¦five¦count⟧ shipping tickets.
There were ⟦four¦six¦count⟧ shipping tickets, with three for Oskar and one for Nadia.
Of the 11 tickets, ⟦seven¦eight¦count⟧ are closed.
There were 11 tickets. Ticket 7107 is with ⟦Wen¦Oskar¦name⟧.
There were 11 tickets. The escalated ticket came in on ⟦Wednesday¦Monday¦weekday⟧.
There were 11 tickets. All the refunds went to ⟦Nadia¦Wen¦name⟧.
"""
CASES = [labelled(line, "text", "", DESK, line) for line in SENTENCES.strip().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id[-40:])
def test_the_true_sentence_passes_and_the_false_one_fails(case):
    assert check(case.reply, DESK).findings == []
    assert all(check(edit.reply, DESK).findings for edit in case.faults)


def test_a_finding_names_the_rows_that_were_counted():
    (finding,) = check("Oskar had five shipping tickets.", DESK).findings
    assert finding.truth == 'there are 3 tickets with "shipping" and "Oskar"'


def test_a_finding_gives_the_name_that_the_row_has():
    (finding,) = check("There were 11 tickets. Ticket 7107 is with Oskar.", DESK).findings
    assert (finding.claimed, finding.path) == ("Oskar", "tickets.6.agent.name")
    assert finding.truth.endswith("is Wen")


def test_names_that_are_only_listed_need_share_no_row():
    assert check("The 11 tickets cover Wen, refunds and shipping.", DESK).passed


def test_readings_at_one_hour_of_different_days_are_different_rows():
    states = [["idle", "busy"], ["busy", "busy"], ["idle", "down"]]
    days = [
        {"date": f"2025-03-0{day}", "readings": [{"at": "08:00", "state": am}, {"at": "20:00", "state": pm}]}
        for day, (am, pm) in enumerate(states, 3)
    ]
    count, *_ = check("Three of the six readings were busy.", {"days": days}).claims
    assert (count.status, count.truth) == ("supported", 'there are 3 readings with "busy"')


@pytest.mark.parametrize("first", [0, 1000])
def test_an_amount_that_is_also_some_rows_number_does_not_name_that_row(first):
    rows = [{"store": f"Store {first + at}", "orders": first + 400 - at} for at in range(400)]
    verdict = check(f"Store {first + 7} took {first + 393} orders.", rows)
    assert verdict.passed
    assert "7.orders" in [path for claim in verdict.claims for path in claim.paths]
