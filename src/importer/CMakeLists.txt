orderbase_library(importer
  SOURCES batch_sender.cpp cells.cpp csv_reader.cpp fields.cpp fold.cpp footers.cpp groups.cpp
          import.cpp line_reader.cpp loader.cpp mapping.cpp money_columns.cpp rejects.cpp
          repeats.cpp survey.cpp table.cpp
  PUBLIC orderbase_store
  PRIVATE ${CSV_LIBRARY})
