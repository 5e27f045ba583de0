find_package(Threads REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json url)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(tl-expected REQUIRED)
find_package(tomlplusplus REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive zlib)
pkg_check_modules(icu REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
if(ORDERBASE_REDIS)
  pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
endif()

find_library(CCTZ_LIBRARY cctz REQUIRED)

# RocksDB is linked statically, which makes its many small internal calls cheaper.
find_library(ROCKSDB_LIBRARY NAMES librocksdb.a rocksdb REQUIRED)
pkg_check_modules(compression REQUIRED IMPORTED_TARGET liblz4 libzstd snappy zlib)
find_library(BZ2_LIBRARY bz2 REQUIRED)
add_library(rocksdb INTERFACE)
target_link_libraries(rocksdb INTERFACE ${ROCKSDB_LIBRARY} PkgConfig::compression ${BZ2_LIBRARY}
                                        Threads::Threads ${CMAKE_DL_LIBS})
