cli_sources += files(
  'commands.c',
  'export.c',
  'get.c',
  'similar.c',
  'status.c',
  'stores.c',
)
