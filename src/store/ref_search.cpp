#include "store/ref_search.h"

#include <fmt/core.h>

#include "json/document.h"
#include "json/fields.h"
#include "json/writer.h"
#include "orders/limits.h"

namespace orderbase {

std::string encode_ref_keys(std::span<const RefKey> keys) {
  std::string text;
  json::Writer out(text);
  out.begin_array();
  for (const RefKey& key : keys)
    out.begin_array().string(key.ref).string(key.buyer).string(key.seller).end_array();
  out.end_array();
  return text;
}

Result<std::vector<RefKey>> parse_ref_keys(std::string_view text) {
  constexpr std::size_t kMaxBytes = kMaxBatchOrders * 4 * kMaxNameBytes;
  const auto malformed = [] {
    return invalid_parameter(
        "body",
        fmt::format("must be up to {} lists of a ref, a buyer and a seller", kMaxBatchOrders));
  };
  const json::Document document = TRY(json::Document::parse(text, {.max_bytes = kMaxBytes}));
  if (!document.root().is_array()) return malformed();
  std::vector<RefKey> keys;
  std::vector<std::string_view> names;
  for (const json::Value key : document.root()) {
    if (!key.is_array() || keys.size() == kMaxBatchOrders) return malformed();
    names.clear();
    for (const json::Value name : key) {
      if (name.type() != json::Type::kString) return malformed();
      TRY(check_name(name.text(), "body"));
      names.push_back(name.text());
    }
    if (names.size() != 3) return malformed();
    keys.push_back({std::string(names[0]), std::string(names[1]), std::string(names[2])});
  }
  return keys;
}

std::string encode_other_buyers(std::span<const OtherBuyer> others) {
  std::string text;
  json::Writer out(text);
  out.begin_object().key("data").begin_array();
  for (const OtherBuyer& other : others) {
    out.begin_object().key("key").number(other.key).key("id").id(other.id);
    out.key("buyer").string(other.buyer).end_object();
  }
  out.end_array().end_object();
  return text;
}

Result<std::vector<OtherBuyer>> parse_other_buyers(std::string_view text, std::size_t keys) {
  const json::Document document = TRY(json::Document::parse(text));
  std::vector<OtherBuyer> others;
  for (const json::Value found : TRY(json::member(document.root(), "data"))) {
    OtherBuyer& other = others.emplace_back();
    other.key = TRY(json::count_member(found, "key"));
    other.id = TRY(json::count_member(found, "id"));
    other.buyer = TRY(json::text_member(found, "buyer"));
    if (other.key >= keys) return Error{ErrorCode::kInvalidJson, "the reply has an unknown key"};
  }
  return others;
}

}  // namespace orderbase
