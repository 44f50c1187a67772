suites += {
  'files': files('inputs.c', 'labels.c', 'matlab.c', 'reading.c', 'tables.c', 'writers.c'),
}
