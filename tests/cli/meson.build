suites += {
  'cli': files('options.c', '../../cli/core/command.c', '../../cli/core/option.c', '../../cli/core/suggest.c'),
}
