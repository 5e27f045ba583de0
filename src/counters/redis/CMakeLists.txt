orderbase_library(redis_counters
  PUBLIC orderbase_counters orderbase_redis)

# The Lua scripts become constants in scripts.h.
foreach(script add board_read board_write claim clean erase_board erase_counter settings)
  file(READ lua/${script}.lua ${script})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS lua/${script}.lua)
endforeach()
configure_file(scripts.h.in generated/counters/redis/scripts.h @ONLY)
target_include_directories(orderbase_redis_counters SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
