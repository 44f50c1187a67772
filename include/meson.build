# Only what spdlrr.h declares is exported. A Python package carries its own copy, under a plain name.
library_options = {
  'dependencies': core_dep,
  'gnu_symbol_visibility': 'hidden',
  'link_args': '-Wl,--exclude-libs,ALL',
  'install': true,
}
if get_option('python')
  python = import('python').find_installation(pure: false)
  shared_library(
    'spdlrr',
    api_sources,
    install_dir: python.get_install_dir() / 'spdlrr',
    install_tag: 'python-runtime',
    kwargs: library_options,
  )
  subdir_done()
endif

libspdlrr = shared_library('spdlrr', api_sources, version: meson.project_version(), kwargs: library_options)
install_headers('spdlrr.h')
import('pkgconfig').generate(
  name: 'spdlrr',
  description: 'Low-rank representation of covariance descriptors on the SPD manifold',
  libraries: ['-L${libdir}', '-lspdlrr'],
)

# The program writes these from its option tables, so they need a program that runs here.
if meson.can_run_host_binaries()
  custom_target(
    output: 'spdlrr.1',
    command: [program, '--man-page'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
  custom_target(
    output: 'spdlrr.bash',
    command: [program, '--bash-completion'],
    capture: true,
    install: true,
    install_dir: get_option('datadir') / 'bash-completion' / 'completions',
  )
endif
