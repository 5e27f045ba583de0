set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The checkout's place stays out of the objects, so that its clones share one cache.
add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE_PROGRAM})
endif()

find_program(MOLD_PROGRAM mold)
if(MOLD_PROGRAM)
  add_link_options(-fuse-ld=mold)
endif()

# At link time GCC 12 repeats the false warning that src/base turns off.
add_link_options($<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread>)

# The tests link without LTO, so they need machine code beside its bytecode. That doubles the time
# to compile, which a build without tests is spared. Without LTO the flag would only keep the two
# builds from sharing the compiler's cache.
if(ORDERBASE_TESTS AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES -fno-lto)
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-ffat-lto-objects>)
endif()

# Designated initializers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Werror=unused-result
                    -fno-omit-frame-pointer)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports both for correct uses of std::optional and std::string.
  add_compile_options(-Wno-maybe-uninitialized -Wno-restrict)
endif()

if(ORDERBASE_SANITIZE)
  add_compile_options(-fsanitize=${ORDERBASE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${ORDERBASE_SANITIZE})
endif()

# orderbase_sources(TARGET [PARTS ...]) gives the target the sources of this folder and of its parts.
# The parts are its sub-folders and the files that they share, lowest first: each includes only from
# those before it, and the folder's other files come last.
function(orderbase_sources target)
  cmake_parse_arguments(ARG "" "" "PARTS" ${ARGN})
  foreach(part ${ARG_PARTS} .)
    file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${part}/*.cpp)
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()

# orderbase_library(NAME [PARTS ... | SOURCES ...] [PUBLIC ...] [PRIVATE ...]) defines orderbase_NAME.
function(orderbase_library name)
  cmake_parse_arguments(ARG "" "" "PARTS;SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(orderbase_${name} STATIC ${ARG_SOURCES})
  if(NOT ARG_SOURCES)
    orderbase_sources(orderbase_${name} PARTS ${ARG_PARTS})
  endif()
  target_include_directories(orderbase_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(orderbase_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  # At link time GCC would use up its default allowance before it inlined even a string's move.
  target_compile_options(orderbase_${name} PRIVATE
                         $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=150>)
endfunction()
