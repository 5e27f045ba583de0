#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/result.h"

// The fields that a column can be mapped to, and the headings that exports use for them.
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
  kLegs,
  kTags,
  kHold,
  kExpiresAt,
  kItemSku,
  kItemName,
  kItemQuantity,
  kItemPrice,
  kItemTotal,
  kItemRefunded,
  kItemDetail,
};

inline constexpr std::size_t kFieldCount = static_cast<std::size_t>(Field::kItemDetail) + 1;

enum class FieldType : std::uint8_t { kText, kIdentifier, kNumber, kTime, kFlag, kList, kJson };

struct FieldInfo {
  Field field;
  std::string_view name;  // as options spell it
  FieldType type;
  std::string_view fallback;  // for an empty cell, or no column
  // Headings as Heading::word spells them, separated by spaces.
  std::string_view usual_names;
  std::string_view vague_names;  // these count only if no column has a usual name

  bool of_item() const { return field >= Field::kItemSku; }
  // A heading alone does not map it. Many files have such a column with another meaning, and their
  // stored orders have it in `detail`.
  bool needs_opt_in() const { return field >= Field::kLegs && field <= Field::kExpiresAt; }
};

std::span<const FieldInfo> all_fields();
const FieldInfo& info_of(Field field);
// Refuses an unknown name, and lists the known ones.
Result<Field> field_named(std::string_view name);

}  // namespace orderbase::importer
