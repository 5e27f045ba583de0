orderbase_test(importer
  SOURCES cells_test.cpp csv_reader_test.cpp import_test.cpp repeats_test.cpp
  LIBRARIES orderbase_importer orderbase_embedded)
