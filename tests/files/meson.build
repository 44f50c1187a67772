suites += {
  'files': files('inputs.c', 'labels.c', 'matlab.c', 'reading.c', 'tables.c', 'writers.c'),
  'api': files('api.c') + api_sources,
}
