mpisafe_add_pytest(test_observations.py test_paper.py test_report.py test_report_scaling.py)
