foreach(folder input values rows plan jobs)
  add_subdirectory(${folder})
endforeach()

orderbase_library(importer
  SOURCES backoff.cpp gate.cpp load.cpp questions.cpp rehearsal.cpp rejects_file.cpp shift.cpp
          task_runner.cpp unnumbered.cpp worker.cpp
  PUBLIC orderbase_import_jobs orderbase_import_plan)
