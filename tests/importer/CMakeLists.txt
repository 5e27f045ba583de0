orderbase_test(importer
  SOURCES ambiguity_test.cpp csv_reader_test.cpp folding_test.cpp import_fixture.cpp jobs_test.cpp
          json_test.cpp layout_test.cpp money_fields_test.cpp notation_test.cpp
          policy_check_test.cpp rejects_test.cpp repeats_test.cpp
          survey_test.cpp updates_test.cpp values_test.cpp
  LIBRARIES orderbase_importer orderbase_embedded)
