#include "store/meta_json.h"

#include <utility>

#include "json/document.h"
#include "json/members.h"

namespace orderbase {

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
