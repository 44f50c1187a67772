cli_sources += files('commands.c', 'demo.c', 'segment.c', 'shots.c')
