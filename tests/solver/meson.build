suites += {'solver': files('test_admit.c', 'test_logs.c')}
