mpisafe_add_gtest(harness_test SOURCES harness_test.cpp LIBRARIES mpisafe_harness)
mpisafe_add_pytest(test_adoption.py test_build.py test_command_line.py test_compare.py test_exec.py test_startup_checks.py
  test_full_disk.py test_install.py test_junit.py test_run.py test_sanitizers.py
  test_scripts.py test_all_and_paper.py)
