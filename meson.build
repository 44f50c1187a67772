project(
  'spdlrr',
  'c',
  version: '0.1.0',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSPDLRR_VERSION="@0@"'.format(meson.project_version()),
  '-fno-math-errno',
  '-Wshadow',
  language: 'c',
)
includes = include_directories('.', 'include')

linked = [
  cc.find_library('m'),
  cc.find_library('svm'),
  cc.find_library('csv'),
  cc.find_library('dl', required: false),
  dependency('threads'),
]
foreach name : [
  'openblas',
  'lapacke',
  'sqlite3',
  'libzmq',
  'jansson',
  'glib-2.0',
  'libxxhash',
  'libzip',
  'libpng',
  'popt',
]
  linked += dependency(name, include_type: 'system')
endforeach

# These take longer to load than most commands take to run, so ingest/lazy.h opens them on demand.
foreach name : ['libavformat', 'libavcodec', 'libavutil', 'libavdevice', 'libswscale', 'matio']
  linked += dependency(name, include_type: 'system').partial_dependency(compile_args: true)
endforeach

mpi = dependency('ompi-c', required: get_option('mpi'), include_type: 'system')
if mpi.found()
  linked += mpi.partial_dependency(compile_args: true)
endif

# embed.process('schema.sql') defines `const char schema_sql[]`, ended by a NUL.
embed = generator(
  find_program('scripts/embed.py'),
  output: '@PLAINNAME@.c',
  arguments: ['@INPUT@', '@OUTPUT@'],
)

# The folders add to these lists. simd_sources are compiled once per instruction set, and
# api_sources are the functions of include/spdlrr.h.
library_sources = []
api_sources = []
simd_sources = []
subdir('solver')
subdir('ingest')
subdir('store')
subdir('workers')

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma']
  instruction_sets += {
    'avx2': avx2,
    'avx512': avx2 + ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl'],
  }
endif
# GCC's default budget is too small to unroll the kernels that have code of their own per size.
unrolling = cc.get_id() == 'gcc' ? ['--param=max-completely-peeled-insns=3000'] : []
kernels = []
foreach name, flags : instruction_sets
  kernels += static_library(
    name,
    simd_sources,
    c_args: flags + unrolling + ['-DSIMD_SUFFIX=' + name, '-ffp-contract=fast'],
    include_directories: includes,
    dependencies: linked,
    gnu_symbol_visibility: 'hidden',
  )
endforeach

core = static_library(
  'core',
  library_sources,
  link_whole: kernels,
  include_directories: includes,
  dependencies: linked,
  gnu_symbol_visibility: 'hidden',
)
core_dep = declare_dependency(link_with: core, include_directories: includes, dependencies: linked)

subdir('cli')
program = executable('spdlrr', cli_sources, dependencies: core_dep, install: true)
subdir('include')
subdir('python')
subdir('tests')
