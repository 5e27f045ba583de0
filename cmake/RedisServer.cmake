# Puts redis-server and redis-sentinel in redis/ of the build folder. Both are one program, which
# goes by its name. Debian has it in redis-tools, as redis-check-rdb; its packages with the other
# two names add only links and system services.
find_program(REDIS_PROGRAM NAMES redis-server redis-check-rdb)
set(REDIS_FOLDER ${PROJECT_BINARY_DIR}/redis)
file(MAKE_DIRECTORY ${REDIS_FOLDER})
if(REDIS_PROGRAM)
  foreach(name redis-server redis-sentinel)
    file(CREATE_LINK ${REDIS_PROGRAM} ${REDIS_FOLDER}/${name} SYMBOLIC)
  endforeach()
endif()
