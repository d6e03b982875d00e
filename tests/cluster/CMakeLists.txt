mpisafe_add_pytest(test_hosts.py test_slurm.py)
