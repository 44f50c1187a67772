library_sources += files(
  'append.c',
  'caches.c',
  'claim.c',
  'codes.c',
  'database.c',
  'forget.c',
  'gather.c',
  'grams.c',
  'logs.c',
  'models.c',
  'points.c',
  'room.c',
  'settings.c',
  'store.c',
)
library_sources += embed.process('schema.sql')
