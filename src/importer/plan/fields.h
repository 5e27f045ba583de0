#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/result.h"

// What a column can mean, and what exports usually call it.
namespace orderbase::importer {

enum class Field : std::uint8_t {
  kRef,
  kBuyer,
  kSeller,
  kType,
  kSymbol,
  kAmount,
  kDebit,
  kStatus,
  kRefunded,
  kCreatedAt,
  kUpdatedAt,
  kItems,
  kDetail,
  kItemSku,
  kItemName,
  kItemQuantity,
  kItemPrice,
  kItemTotal,
  kItemRefunded,
  kItemDetail,
};

inline constexpr std::size_t kFieldCount = static_cast<std::size_t>(Field::kItemDetail) + 1;

enum class Kind : std::uint8_t { kText, kIdentifier, kNumber, kTime, kJson };

struct FieldInfo {
  Field field;
  std::string_view name;  // as options spell it
  Kind kind;
  std::string_view fallback;  // for an empty cell, or no column
  // Column names between spaces, in lower case and without their own spaces and punctuation.
  std::string_view usual_names;
  std::string_view vague_names;  // these count only if no column has a usual name

  bool of_item() const { return field >= Field::kItemSku; }
};

std::span<const FieldInfo> all_fields();
const FieldInfo& info_of(Field field);
// Refuses an unknown name, and lists the known ones.
Result<Field> field_named(std::string_view name);

}  // namespace orderbase::importer
