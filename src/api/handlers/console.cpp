#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "api/handlers/embedded_files.h"
#include "api/handlers/handlers.h"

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

Result<> send_console_file(const Call& call, std::string_view path) {
  const std::span<const StaticFile> files = console_files();
  const auto file = std::ranges::find(files, path, &StaticFile::path);
  if (file == files.end())
    return Error{ErrorCode::kNotFound, "the console has no file " + excerpt(path)};
  return send_static_file(call, *file);
}

}  // namespace

Result<> send_static_file(const Call& call, const StaticFile& file) {
  const std::string tag = fmt::format("\"{}\"", file.hash);
  // no-cache makes a browser revalidate each time, so an upgrade never mixes old and new files.
  http::Response response{.headers = {{"ETag", tag},
                                      {"Cache-Control", "no-cache"},
                                      {"Content-Security-Policy", std::string(kPolicy)},
                                      {"X-Content-Type-Options", "nosniff"}}};
  for (const auto& [ending, type] : kContentTypes) {
    if (file.path.ends_with(ending)) response.content_type = type;
  }
  if (call.request.header("If-None-Match") == tag) {
    response.status = 304;
  } else {
    response.body = file.content;
  }
  return call.reply(std::move(response));
}

Result<> open_console(const Call& call) {
  return send_console_file(call, "index.html");
}

Result<> get_console_file(const Call& call) {
  if (call.second_argument.empty()) return send_console_file(call, call.argument);
  return send_console_file(call, fmt::format("{}/{}", call.argument, call.second_argument));
}

}  // namespace orderbase::api
