#include "store/backup_source.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "json/fields.h"

namespace orderbase {
namespace {

Result<std::string> file_name_member(json::Value object, std::string_view key) {
  std::string name = TRY(json::text_member(object, key));
  const auto belongs = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-'; };
  if (!name.empty() && name.front() != '.' && std::ranges::all_of(name, belongs)) return name;
  return Error{ErrorCode::kUnavailable, excerpt(name) + " cannot be the name of a store's file"};
}

}  // namespace

void write_image(json::Writer& out, const StoreImage& image) {
  out.begin_object()
      .key("id")
      .string(image.id)
      .key("store")
      .string(image.store)
      .key("at")
      .time(image.at);
  out.key("files").begin_array();
  for (const auto& [name, bytes, identity] : image.files) {
    out.begin_object().key("name").string(name).key("bytes").number(bytes);
    out.key("identity").string(identity).end_object();
  }
  out.end_array().end_object();
}

Result<StoreImage> read_image(json::Value object) {
  StoreImage image;
  image.id = TRY(json::text_member(object, "id"));
  image.store = TRY(json::text_member(object, "store"));
  image.at = TRY(parse_time(TRY(json::text_member(object, "at")), "at"));
  for (const json::Value entry : TRY(json::member(object, "files"))) {
    StoreFile& file = image.files.emplace_back();
    file.name = TRY(file_name_member(entry, "name"));
    file.bytes = TRY(json::count_member(entry, "bytes"));
    file.identity = TRY(file_name_member(entry, "identity"));
  }
  return image;
}

Error backups_unsupported() {
  return {ErrorCode::kUnsupported,
          "only the embedded store is backed up this way; use the databases' own tools, or "
          "`orderbase export`"};
}

}  // namespace orderbase
