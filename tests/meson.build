criterion = dependency('criterion', required: get_option('tests'), include_type: 'system')
if not criterion.found()
  subdir_done()
endif

# Each folder adds `suites += {'name': files(...)}` or `benchmarks += {'name': files(...)}`.
suites = {}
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
