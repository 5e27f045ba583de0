orderbase_library(importer
  PARTS input values rows mapping fold checks survey plan jobs worker
  PUBLIC orderbase_json orderbase_orders orderbase_store
  PRIVATE Boost::headers PkgConfig::archive PkgConfig::icu PkgConfig::sqlite)
