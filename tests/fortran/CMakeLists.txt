mpisafe_add_pytest(test_bindings.py test_mixed.py)
