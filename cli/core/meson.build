cli_sources += files(
  'command.c',
  'help.c',
  'inputs.c',
  'interrupt.c',
  'main.c',
  'option.c',
  'progress.c',
  'result.c',
  'startup.c',
  'suggest.c',
)
