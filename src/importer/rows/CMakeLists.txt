orderbase_library(import_rows
  SOURCES cell_splitter.cpp csv_layout.cpp csv_reader.cpp json_layout.cpp json_rows.cpp
          json_texts.cpp layout.cpp reject_format.cpp row.cpp row_reader.cpp
  PUBLIC orderbase_import_input orderbase_import_values orderbase_json
  PRIVATE orderbase_orders Boost::headers)
