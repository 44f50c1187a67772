# scripts/fuzz builds these with Clang.
foreach name : ['files', 'images', 'messages']
  executable(
    'fuzz-' + name,
    name + '.c',
    dependencies: core_dep,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
