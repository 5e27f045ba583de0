orderbase_library(embedded_counters
  SOURCES apply.cpp boards.cpp checkpoint.cpp cleaning.cpp counts.cpp embedded_engine.cpp
          journal.cpp ranked_set.cpp ranking.cpp state.cpp writer.cpp
  PUBLIC orderbase_counters
  PRIVATE orderbase_kv)
