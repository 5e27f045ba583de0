#include "store/backup_source.h"

#include <algorithm>
#include <array>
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

constexpr auto kLogPlaceFields = std::to_array<json::Field<LogPlace>>({
    {"log", json::kInto<&LogPlace::log_id, json::read_whole_number>, json::Presence::kRequired},
    {"position", json::kInto<&LogPlace::position, json::read_whole_number>,
     json::Presence::kRequired},
    {"tag", json::kInto<&LogPlace::tag, json::read_whole_number>, json::Presence::kRequired},
});

}  // namespace

void write_log_place(json::Writer& out, const LogPlace& place) {
  out.begin_object().key("log").id(place.log_id).key("position").id(place.position);
  out.key("tag").id(place.tag).end_object();
}

Result<LogPlace> read_log_place(json::Value object) {
  return json::read_object(object, kLogPlaceFields);
}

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
  out.end_array();
  if (image.log) write_log_place(out.key("log"), *image.log);
  out.end_object();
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
  if (const std::optional<json::Value> log = object.find("log"))
    image.log = TRY(read_log_place(*log));
  return image;
}

Error backups_unsupported() {
  return {ErrorCode::kUnsupported,
          "only the embedded store is backed up this way; use the databases' own tools, or "
          "`orderbase export`"};
}

}  // namespace orderbase
