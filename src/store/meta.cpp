#include "store/meta.h"

#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "json/fields.h"

namespace orderbase {

Result<> validate(const MetaChange& change) {
  TRY(check_name(change.key, "key"));
  if (!change.value) return {};
  if (change.value->size() > kMaxMetaValueBytes) {
    return Error{ErrorCode::kTooLarge,
                 fmt::format("a record is limited to {} MiB", kMaxMetaValueBytes >> 20), "value"};
  }
  if (!is_utf8(*change.value)) return invalid_parameter("value", "must be UTF-8 text");
  return {};
}

Error meta_conflict(const MetaChange& change) {
  return {ErrorCode::kVersionConflict, excerpt(change.key) + " has changed"};
}

Result<MetaRecord> read_meta_record(Meta& meta, const std::string& key,
                                    std::uint64_t newest_format) {
  const MetaPage page = TRY(meta.read_meta({.prefix = key, .limit = 1}));
  if (page.entries.empty() || page.entries.front().key != key) return MetaRecord{.now = page.now};
  json::Document document = TRY(json::Document::parse(page.entries.front().value));
  const std::uint64_t format = TRY(json::count_member(document.root(), "format"));
  if (format > newest_format) {
    return Error{ErrorCode::kUnsupported,
                 fmt::format("the record {} is in format {}, which is newer than this orderbase "
                             "knows (format {}); upgrade orderbase",
                             key, format, newest_format)};
  }
  return MetaRecord{std::move(document), format, page.entries.front().version, page.now};
}

void write_meta_page(json::Writer& out, const MetaPage& page) {
  out.begin_object().key("entries").begin_array();
  for (const MetaEntry& entry : page.entries) {
    out.begin_object().key("key").string(entry.key).key("value").string(entry.value);
    out.key("version").id(entry.version).end_object();
  }
  out.end_array().key("now").time(page.now).key("incarnation").id(page.incarnation).end_object();
}

Result<MetaPage> parse_meta_page(std::string_view text) {
  const json::Document document = TRY(json::Document::parse(text));
  MetaPage page;
  page.now = TRY(parse_time(TRY(json::member(document.root(), "now")).text(), "now"));
  page.incarnation = TRY(json::count_member(document.root(), "incarnation"));
  const json::Value entries = TRY(json::member(document.root(), "entries"));
  for (const json::Value object : entries) {
    MetaEntry& entry = page.entries.emplace_back();
    entry.key = TRY(json::text_member(object, "key"));
    entry.value = TRY(json::text_member(object, "value"));
    entry.version = TRY(json::count_member(object, "version"));
  }
  return page;
}

void write_meta_changes(json::Writer& out, std::span<const MetaChange> changes) {
  out.begin_object().key("changes").begin_array();
  for (const MetaChange& change : changes) {
    out.begin_object().key("key").string(change.key);
    if (change.value) out.key("value").string(*change.value);
    out.key("if_version").id(change.if_version).end_object();
  }
  out.end_array().end_object();
}

Result<std::vector<MetaChange>> parse_meta_changes(std::string_view text) {
  const json::Document document = TRY(json::Document::parse(text));
  const json::Value objects = TRY(json::member(document.root(), "changes"));
  std::vector<MetaChange> changes;
  for (const json::Value object : objects) {
    MetaChange& change = changes.emplace_back();
    change.key = TRY(json::text_member(object, "key"));
    if (object.find("value")) change.value = TRY(json::text_member(object, "value"));
    change.if_version = TRY(json::count_member(object, "if_version"));
  }
  return changes;
}

}  // namespace orderbase
