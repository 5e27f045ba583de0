orderbase_library(import_input
  SOURCES bytes.cpp encoding.cpp source.cpp temporary_file.cpp text_buffer.cpp
  PUBLIC orderbase_base
  PRIVATE PkgConfig::archive PkgConfig::icu)
