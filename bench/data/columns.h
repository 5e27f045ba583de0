#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "data/query.h"
#include "orders/command.h"

// An order as a flat row. The SQL peers are sent this form, and every answer is converted to it.
namespace orderbase::bench {

// A time is written as milliseconds since 1970.
enum class CellKind : std::uint8_t { kText, kDecimal, kTime, kJson };

struct Column {
  std::string_view name;
  CellKind kind;
};

inline constexpr auto kColumns = std::to_array<Column>({
    {"ref", CellKind::kText},
    {"buyer", CellKind::kText},
    {"seller", CellKind::kText},
    {"type", CellKind::kText},
    {"symbol", CellKind::kText},
    {"status", CellKind::kText},
    {"amount", CellKind::kDecimal},
    {"settled", CellKind::kDecimal},
    {"refunded", CellKind::kDecimal},
    {"created_at", CellKind::kTime},
    {"items", CellKind::kJson},
    {"detail", CellKind::kJson},
});

// These repeat the API's defaults and money rules, so that the checks do not rely on server code.
std::string type_of(const CreateOrder& order);
std::string status_of(const CreateOrder& order);
Decimal settled_by(const CreateOrder& order);

std::string items_json(const Items& items);

// A cell for each of kColumns.
Row cells_of(const CreateOrder& order);

// Compares by value, because databases pad decimals and reorder the members of an object.
bool same_cell(CellKind kind, std::string_view left, std::string_view right);

}  // namespace orderbase::bench
