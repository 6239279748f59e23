"""Sentences that a careful reader accepts. Each is read alone, as the whole of its field."""

import pytest

from tests.scoring.dispatch.days import DAY, LOSING_DAY, SPIKE_DAY, findings_on, verdict_with

TRUE = {
    "headline": """
It earned $51,412 on 14-Mar-25 in a thin market.
14 Mar 25 VIC: $51,412, a five-figure day.
An adaptive strategy nets $51,412 as the fixed timetable flops.
In hindsight, $51,412 was a good result.
The battery ignored the timetable and made $51,412.
On 14.03.2025 it earned 51.412 AUD.
On 14-Mar-25 it earned AU$51.4K.
The battery made 51.4k on 14 March 2025.
Revenue: A$51,412 (March 14, 2025).
Revenue was AUD 51,412 on 2025-03-14.
Revenue was 51\u202f412\u00a0AUD on 14/03/2025.
It earned **$51,412** on the 14th of March.
It earned about fifty-one thousand dollars.
It cleared more than $50,000, or $44.8k net.
Cheap night power and a strong morning sale earned the battery $51,412.
Rolling persistence beat the fixed timetable with $51,412.
Without perfect foresight, the battery still made $51,412.
The battery earned $51,412, about two-thirds of what perfect foresight would have made.
Sales of $84,776 left a profit of $51,412.
Yesterday the battery made $51,412 from three charges and three sales.
A 300 MW / 580 MWh battery turned a $131.75/MWh morning peak into $51,412.
Buying low and selling high brought in $51,412.
Short of the perfect-foresight ideal, the battery banked $51,412.
""",
    "charging": """
It charged from 1.00 to 3 in the afternoon.
It charged at 13:00, well after the daily low, at -$2.02/MWh.
Two blocks (00:00-02:00, 21:00-21:30) filled the store at 40.00 and 70.50 AUD/MWh.
The 13:00 block was cheaper than the 00:00 one, at -$2.02/MWh.
It charged from 00:00 to 02:00, and a top-up cost $10,480.
The 21:00 top-up took the bill to $33,364.
By 21:30 it had bought 1,200 MWh.
The three blocks (00:00, 13:00, 21:00) averaged $28.06.
It charged from 00:00 to 02:00. The refill took 450 MWh.
It charged from 13.00 to 15.00.
It charged at 1300h and at ten past one in the afternoon.
From 00:00 it took 0.6 GWh at 4 c/kWh.
From 13:00 the price was $(2.02)/MWh and the cost $(900).
It charged at 00:00, always below $75/MWh.
Half of the 1,200 MWh was bought from 00:00 to 02:00.
It charged from 13:00 to 15:00 in readiness for 17:30.
The battery bought nothing from 02:00 until 13:00, when it took 450 MWh.
Prices rose from $40 overnight to $70.50 by 21:00, when it topped up.
The 13:00 charge cut the bill by $900.
For the 13:00 charge the grid paid $2.02 per MWh.
It charged twice, at 00:00 and 13:00, before a small top-up at 21:00.
It charged from 00:00. Prices were not negative then.
It charged from 00:00 to 02:00, and it sat out the 04:00 dip.
It charged from 1 to 3 pm.
It charged from midnight to 2 am, and at nine in the evening.
It charged between one and three in the afternoon.
It charged 0000-0200 and 1300-1500.
It charged at 14:00, when it was paid $900 to charge.
From 13:00 to 15:00 the price was \u2212$2.02/MWh.
From 13:00 to 15:00 prices averaged $2.02 below zero.
It was paid about $2 per MWh to charge from 13:00.
1) 00:00\u201302:00 [600 MWh, $40.00/MWh]; 2) 13:00\u201315:00 [450 MWh, -$900]
The low of -$25 came at 4 am, when the battery was already full.
It charged for two hours from midnight, ready for the 06:30 sale.
It filled up at 00:00, well before prices rose at 07:00.
After the morning sale ended at 08:30 it waited until 13:00 to refill.
It bought 600 MWh and 450 MWh at 00:00 and 13:00 respectively.
The first two charges took 1,050 MWh between them.
The late top-up at 21:00 was dearer, at $70.50.
It charged three times. The second, at -$2.02, was the cheapest.
Two of the three charges cost money.
It made two large purchases, at midnight and 1 pm, and one small one at 9 pm.
No charging happened at 04:00, although power was cheapest then.
In total it bought 1,200 MWh at an average of $28.06/MWh, well below the day's average of $58.30.
It charged at full power (300 MW) from 00:00 to 02:00.
Overnight (00:00-02:00) it stored 600 MWh at $40/MWh, for use in the 06:30-08:30 window.
Charging took place in three blocks between midnight and 9:30 pm.
Prices went negative in five half-hours, and it charged from 13:00 to 15:00 to take advantage.
It paid $23,784 for the overnight energy and received $900 in the afternoon.
The 21:00 top-up (150 MWh at $70.50) was resold at 23:30 for $88.10/MWh.
It bought at 00:00 for $40, at 13:00 for -$2.02 and at 21:00 for $70.50.
Its cheapest charge averaged -$2.02/MWh, and its highest price was $70.50/MWh.
Around midday it started a second charge, which ran until 3 pm.
From midnight to 2 am, it bought 600 MWh, enough to nearly fill its 580 MWh of storage.
""",
    "selling": """
The 17:30-19:00 peak $78.39, and the late sale $88.10.
Did it sell at night? It did, two times.
It sold between 1730 and 1900, and at 2330.
The 06:30 sale made 46 grand, and the 17:30 one about 28.
Two sales, at 06:30 and 17:30, did most of the work.
After the biggest sale, 23:30 was an afterthought.
The 06:30 sale turned $23,784 of energy into $45,851.
Prices peaked a second time at 17:30, and it sold.
Sale prices ranged from a low of $78.39 at 17:30 to a high of $95.20 at 06:30.
It sold from 06:30 at full power, 243 MW at the grid.
It did not sell at 13:00.
It sold from 06:30 to 19:00, on and off.
It sold from 5:30 in the evening until 7pm.
It sold from 11:30 p.m. to midnight.
It sold from 23:30 to 24:00.
It sold from 23:30 to 00:00.
It sold from half past six to half past eight in the morning.
It sold into the morning peak from 06:30 to 08:30 at $95.20/MWh.
The 06:30-08:30 sale caught the day's high of $131.75 at 07:00.
The evening sale, 17:30-19:00, fetched $78.39/MWh, less than the morning's $95.20.
At 17:30 it sold the energy that it had bought at 13:00.
It sold nothing between 08:30 and 17:30.
The two evening sales together earned $38,925.
It sold at 06:30, 17:30 and 23:30 for $45,851, $28,317 and $10,608.
The morning sale earned more than half of the day's income.
Its best block averaged $95.20/MWh, more than twice the overnight purchase price.
The last sale, at $88.10, was above the price paid just before it.
It discharged 486 MWh from 06:30, then 364.5 MWh from 17:30, and 121.5 MWh at 23:30.
Prices peaked at 7 am, and the battery sold again at 5:30 pm.
Having refilled by 15:00, it sold for 90 minutes from 17:30.
Selling 972 MWh across three blocks raised $84,776.
The largest sale (486 MWh, $45,851) ran 06:30-08:30; the smallest (121.5 MWh) came at 23:30.
""",
    "economics": """
Power cost the most at 7am.
Now subtract $6,658 from the revenue.
Revenue of $51,412 hardly exceeded the $44,754 net.
Sales did not just recover the $33,364 spent.
At 13:00 it was resting between two sales.
Some 33 thousand goes straight back out on charging.
Gross and net revenue were $51,412 and $44,754.
Income/cost/revenue: $84,776/$33,364/$51,412.
Income and cost totalled $84,776 and $33,364.
The purchase and sale prices were 28.06 and 88.01 $/MWh, respectively.
Charging ($33,364) consumed less than half of the income.
The high and low were $131.75 and -$25.
Profit/loss: $51,412.
Trading income came to $51,412.
Fewer than ten half-hours were negative.
There were no negative prices while it sold.
The charging bill ate most of its $84,776 income.
Once fixed costs are deducted from revenue of $51,412, a healthy sum remains.
The profit is $6,658 lower once fixed costs are counted.
Total costs were $40,022, leaving $44,754.
The market peaked at 0700.
Income of $84,776 minus $33,364 of charging gives $51,412.
$84,776 - $33,364 = $51,412; less $6,658 fixed O&M = $44,754.
Sales less purchases came to $51,412.
After charging costs it made $51,412, and after fixed costs $44,754.
Revenue was $51,412 before fixed costs of $6,658, and $44,754 after.
Fixed costs cut the $51,412 of revenue to $44,754.
Revenue net of charging was $51,412.
Income: +$84,776. Charging: -$33,364. O&M: -$6,658. Net: +$44,754.
It spent $33,364 and earned $84,776, a gross profit of $51,412.
It bought at $28.06 and sold at $88.01, a spread of about $60 per MWh.
It bought 1,200 MWh and sold 972 MWh, so 228 MWh was lost.
About 19% of the energy is lost, as the round trip is 81% efficient.
It ran nearly two cycles, and five of the 48 half-hours were negative.
Prices ranged from -$25 to $131.75 and averaged $58.30.
Prices were below zero for two and a half hours.
The average selling price was about three times the average buying price.
Revenue comfortably covered the fixed costs.
Gross revenue from sales was $84,776.
Prices never rose above $132.
The net result, after $6,658 in fixed operations and maintenance, is $44,754.
Net revenue, which deducts fixed costs from the $51,412, was $44,754.
The battery paid $33,364 for electricity and $6,658 for upkeep, and kept $44,754 of its $84,776 in sales.
Buying 1,200 MWh and selling 972 MWh earned $51,412.
The morning sale alone brought in $45,851, more than the whole charging bill.
Trading revenue of $51,412 less $6,658 leaves $44,754 net.
""",
    "comparison": """
Perfect foresight's $80,250 bothers me less.
Relative to perfect foresight, efficiency was 64.1%.
Perfect foresight, persistence and the timetable: $80,250, $51,412 and $38,900.
Rolling persistence got over half of the $80,250 I could have made.
A perfect forecast would have lifted revenue from $51,412 to $80,250.
The timetable makes more mistakes than rolling persistence.
It earned 32% more than the timetable, or 0.64 of the optimum.
$38,900 is what the timetable would have earned; $80,250 is what perfect foresight would.
It captured 64.1% of the $80,250 available with perfect foresight.
It beat the timetable's $38,900 but fell short of perfect foresight ($80,250).
It earned about $12,500 more than the fixed timetable.
It left $28,838 on the table against perfect foresight.
Perfect foresight and the timetable would have made $80,250 and $38,900 respectively.
A simple clock would have got just under half of the ideal.
The timetable came last, on 48.5%.
Rolling persistence was the better of the two practical strategies.
It did better than the timetable, earning $51,412 against $38,900.
Compared with the timetable's 48.5%, its 64.1% looks good.
Perfect foresight, which no operator has, would have earned $80,250.
The timetable would have done worse, at $38,900, and perfect foresight better, at $80,250.
At $51,412, it sits between the timetable ($38,900) and perfect foresight ($80,250).
It could not beat perfect foresight, but it outperformed the timetable by 15.6 percentage points.
Knowing prices ahead of time is worth more than any forecast.
A dumber approach would have made $38,900.
Unlike the fixed timetable, this strategy adapts, and it earned $51,412.
The fixed timetable trailed both other strategies.
Perfect foresight sets the ceiling at $80,250 (100%); this run reached 64%.
Against the timetable it was ahead, and against perfect foresight behind.
""",
}


@pytest.mark.parametrize(
    ("field", "text"), [(field, text) for field, texts in TRUE.items() for text in texts.strip().split("\n")]
)
def test_a_true_sentence_has_no_finding(field, text):
    assert findings_on(field, text) == []


@pytest.mark.parametrize(
    ("snapshot", "text"),
    [
        (DAY, "It made 51.4k."),
        (DAY, "It kept A$44,754 after fixed costs."),
        (SPIKE_DAY, "It earned $6.3 million."),
        (SPIKE_DAY, "It earned six point three million dollars."),
        (LOSING_DAY, "The day ended $13,317 in the red."),
        (LOSING_DAY, "It made a loss of $6,659."),
        (LOSING_DAY, "Revenue was \u2212$6,659."),
        (LOSING_DAY, "Revenue was AUD -6,659."),
        (LOSING_DAY, "It posted a $13.3k net loss."),
        (LOSING_DAY, "It ended up $13,317 short of paying its way."),
        (LOSING_DAY, "It earned $6,659 less than it spent."),
        (LOSING_DAY, "It lost $6,659. Adding fixed costs makes $13,317."),
        (LOSING_DAY, "Revenue of ($6,659)."),
    ],
)
def test_the_revenue_is_stated(snapshot, text):
    verdict = verdict_with(snapshot, headline=text, economics="Prices moved about. " * 8)
    assert verdict.findings == []
    assert verdict.checks["revenue_stated"] == "pass"


@pytest.mark.parametrize("region", ["Zone 17", "50Hertz", "DK 19"])
def test_the_digits_of_a_region_are_no_claim(region):
    assert findings_on("headline", f"In {region} it earned $51,412.", {**DAY, "region": region}) == []
