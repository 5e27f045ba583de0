#include "json/objects.h"

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "json/document.h"
#include "json/writer.h"

namespace orderbase::json {
namespace {

Document parse_object(std::string_view text) {
  return Document::parse(text.empty() ? "{}" : text).value();
}

std::string empty_if_no_members(std::string object) {
  return object == "{}" ? std::string() : std::move(object);
}

std::map<std::string_view, Value> members_by_key(Value object) {
  std::map<std::string_view, Value> members;
  for (const Value member : object) members.emplace(member.key(), member);
  return members;
}

void write_merged(Writer& out, std::optional<Value> target, Value patch) {
  if (!patch.is_object()) {
    out.value(patch);
    return;
  }
  auto changes = members_by_key(patch);
  out.begin_object();
  if (target && target->is_object()) {
    for (const Value member : *target) {
      const auto change = changes.extract(member.key());
      if (change.empty()) {
        out.escaped_key(member.key()).value(member);
      } else if (!change.mapped().is_null()) {
        write_merged(out.escaped_key(member.key()), member, change.mapped());
      }
    }
  }
  for (const Value added : patch) {
    if (added.is_null() || !changes.contains(added.key())) continue;
    write_merged(out.escaped_key(added.key()), std::nullopt, added);
  }
  out.end_object();
}

void write_sorted(Writer& out, Value value) {
  if (value.is_object()) {
    out.begin_object();
    for (const auto& [key, member] : members_by_key(value))
      write_sorted(out.escaped_key(key), member);
    out.end_object();
  } else if (value.is_array()) {
    out.begin_array();
    for (const Value element : value) write_sorted(out, element);
    out.end_array();
  } else {
    out.value(value);
  }
}

}  // namespace

std::string merge_patch(std::string_view target, std::string_view patch) {
  if (patch == "null") return {};
  std::string merged;
  Writer out(merged);
  write_merged(out, parse_object(target).root(), parse_object(patch).root());
  return empty_if_no_members(std::move(merged));
}

std::string keep_members(std::string_view object, std::span<const std::string> keys) {
  if (object.empty() || keys.empty()) return {};
  const Document document = parse_object(object);
  std::string kept;
  Writer out(kept);
  out.begin_object();
  for (const Value member : document.root()) {
    if (std::ranges::find(keys, member.key()) != keys.end())
      out.escaped_key(member.key()).value(member);
  }
  out.end_object();
  return empty_if_no_members(std::move(kept));
}

std::string canonical(std::string_view object) {
  if (object.empty()) return {};
  std::string sorted;
  Writer out(sorted);
  write_sorted(out, parse_object(object).root());
  return empty_if_no_members(std::move(sorted));
}

}  // namespace orderbase::json
