# A script that writes OUTPUT, the definitions for src/api/handlers/embedded_files.h. The console's
# files are the FILES of FOLDER and CHART_JS. OPENAPI is the base of the OpenAPI document.

# Sets `file` to a C++ expression for the StaticFile.
function(embed path name)
  file(READ ${path} bytes HEX)
  file(SIZE ${path} size)
  file(SHA1 ${path} hash)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  set(file "StaticFile{\"${name}\", \"${hash}\", {\"${bytes}\", ${size}}}" PARENT_SCOPE)
endfunction()

foreach(name ${FILES})
  embed(${FOLDER}/${name} ${name})
  string(APPEND rows "      ${file},\n")
endforeach()
embed(${CHART_JS} chart.js)
string(APPEND rows "      ${file},\n")
embed(${OPENAPI} openapi_base.json)

file(WRITE ${OUTPUT} "#include \"api/handlers/embedded_files.h\"

#include <array>

std::span<const orderbase::api::StaticFile> orderbase::api::console_files() {
  static constexpr std::array kFiles{
${rows}  };
  return kFiles;
}

orderbase::api::StaticFile orderbase::api::openapi_base() {
  return ${file};
}
")
