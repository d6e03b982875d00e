"""The report's tables of statuses and error classes, and its drawing of process failure notifications."""

from plots import notifications, observations
from plots.report import render_report
from plots.results import Results
from plots.summary import count_outcomes

MARKUP = "<img src=x>"


def make_row(case, observed, mode="plain", outcome="pass", **fields):
    return {"case": case, "library": "one", "mode": mode, "outcome": outcome, "purpose": case, "legal": True,
            "reproduce": case, "observed": observed, **fields}


def make_abort_row(code, status, **fields):
    return make_row(f"abort/code/{code}", {"status": status, "ranks": [{"ended": True, "abort_code": code}]}, **fields)


def make_argument_row(call, returned, outcome="detected"):
    return make_row(f"argument/{call}/negative-count", {"fitting_class": "MPI_ERR_COUNT", "error_class": returned},
                    outcome=outcome, legal=False)


PROCESS_FAILURE = make_row("ulfm/star/leaf/recv", {"ranks": [
    {"ended": True, "peers": [1, 2, 3], "must_be_told": True, "error_class": MARKUP, "after_ms": 12.3},
    {"ended": True, "peers": [0]},
    {"ended": True, "peers": [0], "killed": True, "after_ms": 0},
    {"ended": True, "peers": [0], "must_be_told": True},
]}, outcome="silent")


def get_badges(table):
    return [(table_row.label, [[(badge.text, badge.css_class) for badge in cell] for cell in table_row.cells])
            for table_row in table.rows]


def test_abort_codes_are_sorted_and_zero_status_is_highlighted():
    table = observations.tabulate_abort_codes([
        make_abort_row(256, 0, mode="safe"), make_abort_row(256, 0), make_abort_row(42, 9, departure="9"),
        make_abort_row(0, 0)])
    assert table.columns == [("one", "plain"), ("one", "safe")]
    assert get_badges(table) == [("0", [[("0", "")], []]), ("42", [[("9", "silent")], []]),
                                 ("256", [[("0", "corrupted")], [("0", "corrupted")]])]


def test_error_classes_are_counted_over_calls():
    table = observations.tabulate_error_classes([
        make_argument_row("a", "MPI_ERR_COUNT"), make_argument_row("b", "MPI_ERR_COUNT"),
        make_argument_row("c", "MPI_ERR_ARG"), make_argument_row("d", "MPI_ERR_COUNT", "crash")])
    assert get_badges(table) == [
        ("negative-count", [[("COUNT ×2", "pass"), ("ARG ×1", "other"), ("crash ×1", "crash")]])]


def test_failure_drawing_shows_notified_ranks():
    [[drawing]] = notifications.make_drawings([PROCESS_FAILURE])["star"]
    assert [(node.state, node.delay) for node in drawing.nodes] == [
        ("notified", "12 ms"), ("unaware", ""), ("killed", ""), ("missed", "")]
    assert [(a.rank, b.rank) for a, b in drawing.links] == [(0, 1), (0, 2), (0, 3)]


def test_legal_case_deviating_from_a_draft_is_not_counted_as_erroneous():
    [counts] = count_outcomes([PROCESS_FAILURE])
    assert (counts.erroneous, counts.legal) == (0, 1)


def test_page_omits_empty_sections_and_escapes_markup():
    page = render_report(Results(conformance=[PROCESS_FAILURE, make_abort_row(1, 1)]), [], [], [])
    assert 'id="failures"' in page and 'id="abort-codes"' in page and 'id="error-classes"' not in page
    assert MARKUP not in page
