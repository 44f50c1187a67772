cli_sources += files(
  'classify.c',
  'cluster.c',
  'commands.c',
  'evaluate.c',
  'known.c',
  'noise.c',
  'outliers.c',
  'report.c',
  'report_data.c',
  'subject.c',
)
cli_sources += embed.process('page/report.html', 'page/report.css', 'page/report.js')
