# A script: writes OUTPUT, which defines console_files() with the FILES of FOLDER, CHART_JS and
# OPENAPI.
function(embed path name)
  file(READ ${path} bytes HEX)
  file(SIZE ${path} size)
  file(SHA1 ${path} hash)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  set(rows "${rows}      ConsoleFile{\"${name}\", \"${hash}\", {\"${bytes}\", ${size}}},\n" PARENT_SCOPE)
endfunction()

foreach(name ${FILES})
  embed(${FOLDER}/${name} ${name})
endforeach()
embed(${CHART_JS} chart.js)
embed(${OPENAPI} openapi.json)

file(WRITE ${OUTPUT} "#include \"api/console_files.h\"

#include <array>

std::span<const orderbase::api::ConsoleFile> orderbase::api::console_files() {
  static constexpr std::array kFiles{
${rows}  };
  return kFiles;
}
")
