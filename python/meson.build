if get_option('python')
  install_subdir(
    'spdlrr',
    install_dir: python.get_install_dir(),
    install_tag: 'python-runtime',
    exclude_directories: '__pycache__',
  )
endif
