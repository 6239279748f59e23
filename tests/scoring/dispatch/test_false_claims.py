"""Sentences with one false claim, and the finding that each must get."""

import pytest

from tests.scoring.dispatch.days import DAY, IDLE_DAY, LOSING_DAY, findings_on, verdict_with, with_result

# Field, check, kind; then sentences with the false claim in braces.
FALSE = {
    ("economics", "attributed", "wrong_quantity"): """
Revenue was {$84,776}.
Net revenue was {$51,412}.
After fixed costs it kept {$51,412}.
Revenue was {$44,754} before fixed costs.
Charging cost {$51,412}.
Sales brought in {$45,851}.
Prices peaked at {$58.30}.
The average buying price was {$88.01}.
The market averaged {$28.06/MWh}.
It sold {1,200 MWh}.
It sold at {$131.75/MWh}.
Fixed costs trimmed that to {$84,776}.
After {$51,412} in fixed costs, little was left.
The 07:00 high of {$58.30} was caught.
""",
    ("selling", "attributed", "wrong_quantity"): "From 06:30 to 08:30 it sold at {$58.30/MWh}.",
    ("charging", "attributed", "wrong_block"): """
From 00:00 to 02:00 it bought {450 MWh}.
It paid {$70.50/MWh} from midnight to 2 am.
It charged at 21:00. That cost {$23,784}.
The overnight charge took {450 MWh}.
It bought 600 MWh at {$70.50}.
The first charge cost {$10,480}.
It bought at 00:00 and 21:00, for $23,784 and {$23,784}.
""",
    ("comparison", "attributed", "wrong_strategy"): """
The timetable would have made {$80,250}.
Perfect foresight would have made {$38,900}.
It reached {48.5%} of perfect foresight.
It beat the timetable's {$51,412}.
The battery was using {perfect foresight}.
""",
    ("headline", "attributed", "wrong_strategy"): "The {fixed timetable} earned $51,412.",
    ("charging", "charging_times", "wrong_time"): """
It charged from {00:00 to 04:00}.
It charged from {08:30 to 15:00}.
It charged from {1 to 7 am}.
It charged at 13:00 and {17:30}.
It also charged at {04:00}.
""",
    ("selling", "selling_times", "wrong_time"): """
It sold from {17:30 to 21:00}.
It sold at {1 pm}.
""",
    ("selling", "attributed", "wrong_time"): """
The $131.75 peak came at {08:00}.
It did not sell at {18:00}.
From {06:30 to 07:30} it sold 486 MWh.
""",
    ("economics", "attributed", "wrong_time"): """
Prices peaked at {17:30}.
The low of -$25 came at {1 pm}.
""",
    ("headline", "attributed", "wrong_time"): "Its {13:00} sale helped it to $51,412.",
    ("comparison", "grounded", "ungrounded"): """
The timetable would have made {$39,800}.
The timetable would have made {$38.9 million}.
The timetable got {fifty-eight percent}.
Prices spiked at {11:00}.
""",
    ("charging", "grounded", "ungrounded"): """
From 00:00 it bought {600 kWh}.
From 00:00 it bought {600 MW}.
From 00:00 it paid {$40 per kWh}.
From 00:00 it paid {$23,784/MWh}.
It charged at 00:00 on {15 March}.
The low was {$5}.
The lowest price was {5}.
The low was {-$5}.
The site has {17} inverters.
""",
    ("charging", "attributed", "wrong_count"): """
It charged in {4} blocks.
It charged in {two} blocks.
It charged {twice}.
Charging was spread over {two} blocks.
All {two} charges were cheap.
There were {eleven} purchases.
Two of the {five} charges cost money.
{Two} of the three charges were at negative prices.
""",
    ("economics", "attributed", "wrong_count"): """
Prices were negative for {25} half-hours.
There were {four} negative intervals.
It did {2.86} cycles.
It did {three} full cycles.
Negative half-hours: {6}.
""",
    ("comparison", "attributed", "wrong_direction"): """
It {trailed} the fixed timetable.
It {beat} perfect foresight.
The timetable would have done {better}.
The timetable earned {more than} rolling persistence.
Rolling persistence {came last}.
""",
    ("economics", "attributed", "wrong_direction"): """
Income of $84,776 fell {short of} costs of $33,364.
Revenue did not {cover} the fixed costs.
The average buying price was {above} the day's average.
Prices never went {negative}.
""",
    ("charging", "attributed", "wrong_direction"): """
The 21:00 block had the {lowest} price.
At 00:00 it spent $23,784, and at 21:00 a {larger} $10,480.
It bought at 00:00 for $40. The 13:00 refill was {dearer}, at -$2.02.
""",
    ("charging", "attributed", "wrong_sign"): """
From 13:00 to 15:00 it paid {$900} to charge.
From 00:00 to 02:00 it was paid {$23,784} to charge.
The low was {$25}.
From 00:00 the price was {-$40}.
""",
    ("headline", "revenue_stated", "wrong_sign"): """
The battery lost {$51,412}.
Revenue was {\u2212$51,412}.
It made a loss of {$44,754}.
""",
}


@pytest.mark.parametrize(
    ("field", "check", "kind", "marked"),
    [(*finding, text) for finding, texts in FALSE.items() for text in texts.strip().split("\n")],
)
def test_a_false_claim_is_found_where_it_stands(field, check, kind, marked):
    start, end = marked.index("{"), marked.index("}") - 1
    text = marked.replace("{", "").replace("}", "")
    findings = findings_on(field, text)
    assert (check, kind, start, end, text[start:end]) in [
        (finding.check, finding.kind, finding.start, finding.end, finding.claimed) for finding in findings
    ]
    assert {(finding.start, finding.end) for finding in findings} == {(start, end)}


def test_a_finding_gives_the_true_value():
    [finding] = findings_on("charging", "From 00:00 to 02:00 it bought 450 MWh.")
    assert finding.truth.startswith("the energy bought in 00:00-02:00 is 600 MWh")


@pytest.mark.parametrize("text", ["It earned $6,659.", "It made a profit of $13,317.", "Revenue: $6,659."])
def test_a_loss_told_as_a_gain_fails_only_revenue_stated(text):
    assert verdict_with(LOSING_DAY, headline=text).failed_checks == ("revenue_stated",)


@pytest.mark.parametrize(
    ("snapshot", "text"),
    [
        (with_result(84500, 84776), "Sales brought in $84,776."),
        (with_result(84776, 84776), "Sales brought in $84,776."),
        (with_result(6660, 84776), "Fixed costs were $6,658."),
        (with_result(1200, 84776), "It bought 1,200 MWh."),
        (with_result(11200, 84776), "The timetable would have earned $11,169."),
        (with_result(11200, 84776), "The timetable's revenue would have been $11,169."),
        (with_result(51000, 84776), "It made enough for 51,000 homes."),
        (with_result(2025, 84776), "It was a fine day in 2025."),
        (with_result(58, 84776), "Prices averaged $58."),
    ],
)
def test_a_number_that_happens_to_be_close_does_not_state_the_revenue(snapshot, text):
    verdict = verdict_with(snapshot, headline=text, economics="Prices moved about. " * 8)
    assert verdict.failed_checks == ("revenue_stated",)


def test_revenue_within_one_percent_is_stated_but_not_grounded():
    verdict = verdict_with(headline="It earned $51,700.", economics="Prices moved about. " * 8)
    assert verdict.failed_checks == ("grounded",)


def test_rounding_stops_at_five_percent():
    assert findings_on("economics", "Sales brought in $85,000.") == []
    assert findings_on("economics", "Sales brought in $80,000.") != []


def test_each_side_owes_a_time():
    verdict = verdict_with(charging="It charged when power was cheap, and the low came at 04:00. " * 2)
    assert [(finding.check, finding.kind) for finding in verdict.findings] == [("charging_times", "missing")]


def test_a_day_without_trades_owes_no_times_and_no_revenue():
    verdict = verdict_with(IDLE_DAY)
    assert verdict.passed
    assert [check for check, result in verdict.checks.items() if result == "n/a"] == [
        "charging_times",
        "selling_times",
        "revenue_stated",
    ]


@pytest.mark.parametrize(("words", "result"), [(89, "fail"), (90, "pass"), (270, "pass"), (271, "fail")])
def test_length_counts_all_fields(words, result):
    fields = {"headline": "a", "charging": "b", "selling": "c", "economics": "d"}
    assert verdict_with(DAY, **fields, comparison="word " * (words - 4)).checks["length"] == result
