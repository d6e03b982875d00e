mpisafe_add_pytest(test_catalog.py test_families.py test_classify.py test_layer.py)
mpisafe_add_pytest(test_vendor.py)
mpisafe_add_gtest(termination_test SOURCES termination_test.cpp LIBRARIES mpisafe_harness_conform)
