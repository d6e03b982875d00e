"""Programs wholly in Fortran, through each of its three bindings."""
import pytest


def test_legal_calls_give_their_results_and_no_finding(fortran, binding):
    assert not fortran.launch(fortran.compile("calls", binding), "legal").finished().findings


@pytest.mark.parametrize("scenario", ["faults", "handler"])
def test_each_fault_is_found_at_its_line(fortran, binding, scenario):
    outcome = fortran.launch(fortran.compile("calls", binding), scenario).finished()
    assert outcome.places == fortran.marked("calls", scenario)
    assert all(finding["location"].endswith(f" in scenarios::{scenario}()") for finding in outcome.findings)
    assert len({(finding["rank"], finding["location"]) for finding in outcome.findings}) == len(outcome.findings)


@pytest.mark.parametrize("scenario, binding", [("deadlock", "F08"), ("refused", "MODULE")])
def test_a_fatal_fault_is_found_at_its_line(fortran, scenario, binding):
    outcome = fortran.launch(fortran.compile("calls", binding), scenario)
    assert outcome.status != 0 and outcome.places == fortran.marked("calls", scenario), outcome.stderr


@pytest.mark.parametrize("function, binding", [
    ("comm_get_attr", "HEADER"), ("comm_get_attr", "MODULE"), ("comm_get_attr", "F08"),
    ("attr_get", "HEADER"), ("attr_get", "MODULE")])  # mpi_f08 has no MPI_Attr_get
def test_high_tag_after_reading_tag_ub_gives_no_warning(fortran, function, binding):
    assert not fortran.launch(fortran.compile("calls", binding), function).finished().findings


def test_high_tag_after_reading_another_attribute_is_a_warning(fortran, binding):
    outcome = fortran.launch(fortran.compile("calls", binding), "other_attribute").finished()
    assert outcome.places == fortran.marked("calls", "send_with_tag")
