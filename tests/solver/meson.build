suites += {
  'solver': files('problem.c', 'test_admit.c', 'test_dictionary.c', 'test_logs.c', 'test_solve.c'),
}
