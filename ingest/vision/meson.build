foreach name : ['libturbojpeg', 'libexif']
  linked += dependency(name, include_type: 'system')
endforeach

library_sources += files(
  'container.c',
  'convert.c',
  'decoded.c',
  'decoder.c',
  'demo.c',
  'describer.c',
  'descriptor.c',
  'ffmpeg.c',
  'frame.c',
  'image.c',
  'jpeg.c',
  'palette.c',
  'png.c',
  'scaler.c',
  'scenery.c',
  'segmenter.c',
  'video.c',
)
simd_sources += files('load_kernel.c', 'moment_kernel.c', 'packed_kernel.c', 'scale_kernel.c')
