criterion = dependency('criterion', required: get_option('tests'), include_type: 'system')
if not criterion.found()
  subdir_done()
endif

# Each folder adds `suites += {'name': files(...)}` or `benchmarks += {'name': files(...)}`.
# What `threaded` has under a suite's name takes its place under the thread sanitizer.
suites = {}
threaded = {}
benchmarks = {}
support_sources = []
foreach folder : [
  'support',
  'solver',
  'tasks',
  'latent',
  'vision',
  'files',
  'store',
  'workers',
  'cli',
  'bench',
  'fuzz',
]
  subdir(folder)
endforeach

support = static_library(
  'support',
  support_sources,
  dependencies: [core_dep, criterion],
  build_by_default: false,
)
foreach name, sources : suites
  if name in threaded and get_option('b_sanitize').contains('thread')
    plain = executable(
      'plain-' + name,
      threaded[name] + files('support/plain/main.c') + support_sources,
      include_directories: 'support/plain',
      dependencies: core_dep,
      build_by_default: false,
    )
    test(name, plain, env: {'G_SLICE': 'always-malloc'}, timeout: 600)
    continue
  endif
  suite = executable(
    'test-' + name,
    sources,
    link_with: support,
    dependencies: [core_dep, criterion],
    build_by_default: false,
  )
  test(name, suite, timeout: 600)
endforeach
foreach name, sources : benchmarks
  executable('bench-' + name, sources, link_with: support, dependencies: core_dep, build_by_default: false)
endforeach
