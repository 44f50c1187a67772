library_sources += files('changes.c', 'shots.c', 'track.c')
