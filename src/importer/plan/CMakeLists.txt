orderbase_library(import_plan
  SOURCES candidates.cpp choices.cpp column_names.cpp contradictions.cpp evidence.cpp
          field_cell.cpp fields.cpp fold.cpp fold_detail.cpp footers.cpp groups.cpp
          headings.cpp mapping.cpp mapping_resolver.cpp money_columns.cpp order_evidence.cpp
          plan.cpp repeats.cpp shared_refs.cpp sorted_groups.cpp survey.cpp task_reader.cpp
          topics.cpp
  PUBLIC orderbase_import_rows orderbase_orders
  PRIVATE PkgConfig::icu PkgConfig::sqlite)
