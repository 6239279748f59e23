"""Each kind of claim, true and false, in a sentence or two."""

import pytest

from benchmarks.labelled import labelled
from explain_eval import check

SHOPS = {
    "chain": "Fernbank Books",
    "tier": "Silver",
    "status": "approved",
    "currency": "GBP",
    "period": {"start": "2025-06-01", "end": "2025-06-30"},
    "paid_on": "2025-07-03",
    "due_date": "2025-07-18",
    "revenue": 91300,
    "previous_revenue": 84800,
    "target_revenue": 95000,
    "rent_cents": 1275000,
    "p95_ms": 2400,
    "return_rate": 0.046,
    "shops": [
        {"name": "Leeds", "sales": 41250, "last_month_sales": 35400, "orders": 1320},
        {"name": "York", "sales": 27480, "last_month_sales": 29900, "orders": 1510},
        {"name": "Hull", "sales": 14070, "last_month_sales": 12150, "orders": 640},
        {"name": "Ripon", "sales": 8500, "last_month_sales": 7350, "orders": 295},
    ],
}
SENTENCES = """
Leeds had sales of ⟦£41,250¦£27,480¦row⟧.
⟦York¦Hull¦row⟧ took 1,510 orders.
Hull had ⟦640¦295¦row⟧ orders, and Ripon had sales of £8,500.
Revenue was ⟦£91,300¦£12,750¦field⟧ and the rent was £12,750.
Revenue came to ⟦£91,300¦£84,800¦period⟧ this month.
Revenue was ⟦£91,300¦£93,100¦invented⟧.
Revenue was about ⟦£91k¦£91m¦scale⟧.
The rent is ⟦£12,750¦£1,275,000¦scale⟧.
The rent is ⟦£12,750¦€12,750¦currency⟧.
The p95 latency is ⟦2.4 seconds¦2.4 minutes¦unit⟧.
The return rate is ⟦4.6%¦6.4%¦invented⟧.
York's sales ⟦fell¦rose¦direction⟧ 8.1%.
Revenue ⟦rose¦dropped¦direction⟧ from £84,800 to £91,300.
Sales at Leeds were up ⟦£5,850¦£6,850¦sum⟧ on last month.
Revenue grew ⟦7.7%¦9.7%¦sum⟧ to £91,300.
Leeds made up ⟦45%¦52%¦sum⟧ of sales.
Revenue was £3,700 ⟦below¦above¦comparison⟧ target.
York had ⟦more¦fewer¦comparison⟧ orders than Leeds.
⟦York¦Hull¦extreme⟧ had the most orders.
York had the ⟦second¦third¦rank⟧ highest sales, at £27,480.
Sales ranged from ⟦£8,500¦£14,070¦range⟧ to £41,250.
The ⟦four¦five¦count⟧ shops took £91,300.
Sales rose at ⟦three¦two¦count⟧ of the four shops.
Payment is due on ⟦18 July¦3 July¦date⟧.
Payment is due on ⟦Friday¦Tuesday¦weekday⟧ 18 July 2025.
Revenue was £91,300, and you are on the ⟦Silver¦Platinum¦name⟧ tier.
| Shop | June | May |\\n|---|---|---|\\n| Leeds | ⟦£41,250 | £35,400¦£35,400 | £41,250¦period⟧ |
## Orders\\n- Leeds: 1,320\\n- York: ⟦1,510¦640¦row⟧\\n- Ripon: 295
"""
CASES = [
    labelled(line, "text", "", SHOPS, line.replace("\\n", "\n")) for line in SENTENCES.strip().splitlines()
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id[:40])
def test_the_true_sentence_passes_and_the_false_one_fails(case):
    assert check(case.reply, SHOPS).findings == []
    for edit in case.faults:
        findings = check(edit.reply, SHOPS).findings
        assert findings
        assert all(finding.claimed == edit.reply[finding.start : finding.end] for finding in findings)


@pytest.mark.parametrize(
    ("reply", "claimed", "path", "truth"),
    [
        ("Leeds had sales of £27,480.", "£27,480", "shops.0.sales", "41,250"),
        ("Revenue grew 9.7% to £91,300.", "9.7%", "revenue", "+7.7%"),
        ("Hull had the most orders.", "most", "shops.2.orders", "York is 1,510"),
        ("Payment is due on 3 July.", "3 July", "due_date", "18 July 2025"),
    ],
)
def test_a_finding_gives_the_span_the_path_and_the_true_value(reply, claimed, path, truth):
    (finding,) = check(reply, SHOPS).findings
    assert (finding.claimed, finding.path) == (claimed, path)
    assert truth in finding.truth


@pytest.mark.parametrize("reply", ["", "I cannot say.", "Business is going nicely, thanks."])
def test_a_reply_that_claims_nothing_fails(reply):
    assert not check(reply, SHOPS).passed


def test_a_verdict_counts_its_claims():
    verdict = check("Revenue was £91,300. Leeds had sales of £27,480. Please reply within 10 days.", SHOPS)
    assert verdict.counts == {"supported": 1, "contradicted": 1, "unchecked": 1}


def test_money_is_divided_by_a_month_only_where_a_period_is_spoken_of():
    invoice = {"totals": {"subtotal": 1321.4, "tax": 132.14, "paid": 300.0, "due": 1153.54}}
    opening = "The items came to $1,321.40, and tax of $132.14 was added. "

    assert check(opening + "What is due works out at $37.21 a day.", invoice).passed
    assert [each.claimed for each in check(opening + "A fee of $37.21 applies.", invoice).findings] == [
        "$37.21"
    ]


@pytest.mark.parametrize(
    ("reply", "data"),
    [
        ("Profit rose 31% to £189 million.", {"profit_gbp": 189_000_000, "previous_profit_gbp": 144_000_000}),
        ("The run gave 3 billion reads.", {"reads_m": 3000}),
        ("The snow is 2.1 m deep.", {"snow_cm": 210}),
        ("We lent €15 million.", {"amounts_in": "EUR m", "lent": 15.0}),
        ("The score is 7.", {"scale": "0 kWh", "score": 7}),
        ("The win rate is 75%.", {"won": 24, "lost": 8}),
    ],
)
def test_a_figure_on_another_scale_or_worked_out_is_supported(reply, data):
    counts = check(reply, data).counts
    assert counts["supported"]
    assert counts["contradicted"] == counts["unchecked"] == 0
