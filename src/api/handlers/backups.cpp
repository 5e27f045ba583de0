// The routes through which `orderbase backup` reads a server's files, and trims its log.

#include <limits>

#include "api/handlers/handlers.h"
#include "json/document.h"
#include "store/backup_source.h"

namespace orderbase::api {
namespace {

template <typename Job>
Result<> use_backup_source(const StoreCall& call, Job job) {
  BackupSource* source = call.context.store.backup_source();
  if (source == nullptr) return backups_unsupported();
  return call.context.backup_pool.submit(
      call.exchange, [source, to = call.exchange, job = std::move(job)]() -> Result<> {
        post_reply(to, TRY(job(*source)));
        return {};
      });
}

}  // namespace

Result<> begin_backup(const StoreCall& call) {
  return use_backup_source(call, [](BackupSource& source) -> Result<http::Response> {
    const StoreImage image = TRY(source.begin_backup());
    return json_reply([&](json::Writer& out) { write_image(out, image); });
  });
}

Result<> read_backup(const StoreCall& call) {
  constexpr std::uint64_t kMaxOffset = std::numeric_limits<std::int64_t>::max();
  const std::uint64_t offset = TRY(call.query.number("offset", 0, kMaxOffset)).value_or(0);
  return use_backup_source(
      call,
      [image = std::string(call.argument), file = std::string(call.second_argument),
       offset](BackupSource& source) -> Result<http::Response> {
        std::string piece = TRY(source.read_backup(image, file, offset));
        return http::Response{.body = std::move(piece), .content_type = "application/octet-stream"};
      });
}

Result<> end_backup(const StoreCall& call) {
  return use_backup_source(
      call, [image = std::string(call.argument)](BackupSource& source) -> Result<http::Response> {
        TRY(source.end_backup(image));
        return http::Response{.body = "{}"};
      });
}

Result<> trim_log(const StoreCall& call) {
  constexpr json::Limits kPlaceLimits{.max_bytes = 1024};
  const json::Document body = TRY(json::Document::parse(call.body, kPlaceLimits));
  const LogPlace place = TRY(read_log_place(body.root()));
  return use_backup_source(call, [place](BackupSource& source) -> Result<http::Response> {
    TRY(source.trim_log(place));
    return http::Response{.body = "{}"};
  });
}

}  // namespace orderbase::api
