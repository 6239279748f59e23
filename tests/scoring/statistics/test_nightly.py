from explain_eval.scoring.statistics.nightly import WINDOWS, Watch, level


def nightly(baseline, tonight, earlier=()):
    watch = Watch(baseline)
    for run in earlier:
        if not watch.judge(run).alarm:
            watch.trust_last()
    return watch.judge(tonight)


def night(failures, start=0, repeats=1):
    """A run of 24 cases that fails `failures` of them, from case `start` on."""
    return {f"c{i}": (0 if (i - start) % 24 < failures else repeats, repeats) for i in range(24)}


def history(failures, nights):
    return [night(failures, start=n * failures) for n in range(nights)]


def test_levels_keep_a_year_under_five_percent():
    assert sum(level(n) for n in range(1, 366) for window in WINDOWS if window <= n) < 0.05


def test_a_collapse_is_caught_on_the_first_night():
    result = nightly(night(0), night(8))
    assert result.alarm
    assert result.reason.startswith("Significant drop: 66.7% in this run, against 100.0% in the baseline (")
    assert not nightly(night(0), night(7)).alarm


def test_an_improvement_is_no_alarm():
    assert not nightly(night(20), night(0)).alarm


def test_identical_repeats_add_no_evidence():
    assert nightly(night(0, repeats=5), night(4, repeats=9)) == nightly(night(0), night(4))


def test_a_lucky_baseline_is_outweighed_by_the_early_nights():
    assert not nightly(night(0), night(9), history(5, 100)).alarm


def test_a_steady_history_makes_a_small_drop_visible():
    assert nightly(night(0), night(3), history(0, 40)).alarm


def test_a_week_shows_what_one_night_cannot():
    steady = history(1, 40)
    assert not nightly(night(1), night(5), steady).alarm
    result = nightly(night(1), night(5), steady + history(5, 6))
    assert (result.alarm, result.window_nights) == (True, 7)


def test_a_lasting_drop_never_becomes_the_reference():
    result = nightly(night(0), night(18), history(0, 2) + [night(18)] * 60)
    assert (result.alarm, result.reference_runs) == (True, 3)


def test_the_alarm_ends_on_recovery():
    assert not nightly(night(0), night(0), history(0, 40) + [night(18)] * 6).alarm


def test_ungraded_cases_are_not_failures():
    outage = dict.fromkeys(night(0), (0, 0))
    assert nightly(night(0), outage).reason == "No case was graded in both this run and its baseline."
    assert not nightly(night(0), outage | {"c0": (1, 1)}, [outage] * 10).alarm
    assert nightly(night(0), night(24), [outage] * 10).alarm


def test_cases_that_flip_count_in_part():
    assert nightly(night(0, repeats=5), dict.fromkeys(night(0), (1, 5))).alarm
    assert not nightly(night(0), dict.fromkeys(night(0), (4, 5))).alarm
