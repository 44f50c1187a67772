if get_option('b_sanitize').contains('thread')
  plain = executable(
    'plain-workers',
    files('plain/main.c', 'servers.c') + support_sources,
    include_directories: 'plain',
    dependencies: core_dep,
    build_by_default: false,
  )
  test('workers', plain, env: {'G_SLICE': 'always-malloc'}, timeout: 600)
else
  suites += {'workers': files('atoms.c', 'servers.c')}
endif
