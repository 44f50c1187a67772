cli_sources += files(
  'command.c',
  'help.c',
  'interrupt.c',
  'main.c',
  'option.c',
  'progress.c',
  'result.c',
  'suggest.c',
)
