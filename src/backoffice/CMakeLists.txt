orderbase_library(backoffice
  PUBLIC orderbase_store
  PRIVATE PkgConfig::icu PkgConfig::sqlite)
