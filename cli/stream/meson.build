cli_sources += files(
  'backup.c',
  'commands.c',
  'feed.c',
  'forget.c',
  'keygen.c',
  'run.c',
  'serve.c',
  'shared.c',
  'solve.c',
  'watch.c',
)
