#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "api/console_files.h"
#include "api/handlers.h"

namespace orderbase::api {
namespace {

constexpr std::string_view kPolicy =
    "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; "
    "form-action 'self'; object-src 'none'";

constexpr auto kContentTypes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
});

Result<> send_console_file(const DeskCall& call, std::string_view path) {
  const std::span<const ConsoleFile> files = console_files();
  const auto file = std::ranges::find(files, path, &ConsoleFile::path);
  if (file == files.end())
    return Error{ErrorCode::kNotFound, "the console has no file " + excerpt(path)};
  const std::string tag = fmt::format("\"{}\"", file->hash);
  // A browser asks each time, so that an upgrade never mixes old files with new.
  http::Response response{.headers = {{"ETag", tag},
                                      {"Cache-Control", "no-cache"},
                                      {"Content-Security-Policy", std::string(kPolicy)},
                                      {"X-Content-Type-Options", "nosniff"}}};
  for (const auto& [ending, type] : kContentTypes) {
    if (path.ends_with(ending)) response.content_type = type;
  }
  if (call.request.header("If-None-Match") == tag) {
    response.status = 304;
  } else {
    response.body = file->content;
  }
  return call.reply(std::move(response));
}

}  // namespace

Result<> open_console(const DeskCall& call) {
  return send_console_file(call, "index.html");
}

Result<> get_openapi(const DeskCall& call) {
  return send_console_file(call, "openapi.json");
}

Result<> get_console_file(const DeskCall& call) {
  if (call.argument == "openapi.json")
    return Error{ErrorCode::kNotFound, "that is at /openapi.json"};
  if (call.second_argument.empty()) return send_console_file(call, call.argument);
  return send_console_file(call, fmt::format("{}/{}", call.argument, call.second_argument));
}

}  // namespace orderbase::api
