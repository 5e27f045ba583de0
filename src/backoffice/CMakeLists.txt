orderbase_library(backoffice
  SOURCES amount_key.cpp backoffice.cpp copy_folder.cpp copy_rewriter.cpp copy_writer.cpp
          export_format.cpp follower.cpp group_key.cpp grouping.cpp groups.cpp matcher.cpp
          paths.cpp periods.cpp report.cpp rollup_plan.cpp rollups.cpp row.cpp schema.cpp
          search.cpp sieve.cpp sqlite.cpp tally.cpp terms.cpp words.cpp
  PUBLIC orderbase_store
  PRIVATE PkgConfig::icu PkgConfig::sqlite)
