linked += dependency('libdeflate', include_type: 'system')

library_sources += files(
  'array_file.c',
  'array_writer.c',
  'content.c',
  'covariance.c',
  'entry_names.c',
  'foreign.c',
  'gzip.c',
  'input.c',
  'input_list.c',
  'labels.c',
  'layout.c',
  'live_table.c',
  'mat_reader.c',
  'mat_writer.c',
  'matio_calls.c',
  'matrix_source.c',
  'natural.c',
  'ndarray.c',
  'npy.c',
  'npz.c',
  'number.c',
  'number_table.c',
  'output.c',
  'point_set.c',
  'samples.c',
  'table.c',
  'table_block.c',
  'table_writer.c',
)

# matio is opened on demand, by the name that the linker would have recorded: libmatio.so.11.
matio_link = dependency('matio').get_variable(pkgconfig: 'libdir') / 'libmatio.so'
matio_file = run_command('realpath', matio_link, check: true).stdout().strip().split('/')[-1]
configure_file(
  output: 'matio_library.h',
  configuration: {'MATIO_LIBRARY': '"libmatio.so.@0@"'.format(matio_file.split('.')[2])},
)
