#include "importer/values/lists.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/values/cells.h"
#include "json/document.h"
#include "json/writer.h"
#include "orders/command_json.h"
#include "orders/limits.h"
#include "orders/money_json.h"

namespace orderbase::importer {
namespace {

constexpr auto kTagSeparators =
    std::to_array<std::string_view>({",", ";", "|", "\n", "，", "；", "、"});

// Removes the text up to the first separator, and returns it.
std::string_view take_tag(std::string_view& text) {
  for (std::size_t end = 0; end < text.size(); ++end) {
    for (const std::string_view separator : kTagSeparators) {
      if (!text.substr(end).starts_with(separator)) continue;
      const std::string_view tag = text.substr(0, end);
      text.remove_prefix(end + separator.size());
      return tag;
    }
  }
  return std::exchange(text, {});
}

bool is_enclosed(std::string_view text, char open, char close) {
  return text.size() >= 2 && text.front() == open && text.find(close, 1) == text.size() - 1;
}

std::string_view enclosed_text(std::string_view text) {
  return trimmed(text.substr(1, text.size() - 2));
}

Result<> add_tag(std::string_view tag, std::vector<std::string>& tags) {
  if (tag.empty() || std::ranges::find(tags, tag) != tags.end()) return {};
  if (tags.size() == kMaxTags)
    return invalid_parameter("tags", fmt::format("are limited to {}", kMaxTags));
  TRY(check_name(tag, "tags"));
  tags.emplace_back(tag);
  return {};
}

Result<std::vector<std::string>> typed_tags(std::string_view cell) {
  const bool is_list = is_enclosed(cell, '[', ']') || is_enclosed(cell, '{', '}');
  std::vector<std::string> tags;
  for (std::string_view rest = is_list ? enclosed_text(cell) : cell; !rest.empty();) {
    std::string_view tag = trimmed(take_tag(rest));
    if (is_enclosed(tag, '"', '"') || is_enclosed(tag, '\'', '\'')) {
      tag = enclosed_text(tag);
    } else if (tag.find('"') != std::string_view::npos || tag.starts_with('\'')) {
      return bad_value("tags", cell, R"(cannot be split at its quotes; write it as ["a", "b"])");
    }
    TRY(check_identifier(tag, "tags"));
    TRY(add_tag(tag, tags));
  }
  return tags;
}

}  // namespace

Result<WrittenLegs> legs_in(std::string_view cell) {
  const Result<json::Document> document = json::Document::parse(cell);
  if (!document || !document->root().is_array())
    return bad_value("legs", cell, "is not a JSON array");
  WrittenLegs written;
  std::string asked;
  json::Writer out(asked);
  out.begin_array();
  for (const json::Value leg : document->root()) {
    if (!leg.is_object()) return bad_value("legs", cell, "must have an object for each leg");
    out.begin_object();
    for (const json::Value member : leg) {
      if (member.key() != "settled") out.escaped_key(member.key()).value(member);
    }
    out.end_object();
    const std::optional<json::Value> settled = leg.find("settled");
    const std::optional<json::Value> refundable = leg.find("refundable");
    if (settled && refundable && refundable->text() == "false" &&
        !TRY(read_decimal(*settled)).is_zero())
      written.keeps_settled = true;
  }
  out.end_array();
  written.legs = TRY(parse_legs(asked));
  return written;
}

Result<std::vector<std::string>> tags_in(std::string_view cell) {
  if (!cell.starts_with('[')) return typed_tags(cell);
  const Result<json::Document> document = json::Document::parse(cell);
  if (!document) return typed_tags(cell);
  std::vector<std::string> tags;
  for (const json::Value tag : document->root()) {
    if (tag.type() != json::Type::kString && tag.type() != json::Type::kNumber)
      return bad_value("tags", cell, "must be a list of names");
    TRY(add_tag(tag.text(), tags));
  }
  return tags;
}

}  // namespace orderbase::importer
