cli_sources += files(
  'classes.c',
  'commands.c',
  'decompose.c',
  'fit.c',
  'pictures.c',
  'project.c',
  'sheet.c',
  'source.c',
)
