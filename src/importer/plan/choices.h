#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "importer/input/encoding.h"
#include "importer/plan/fields.h"
#include "importer/values/numbers.h"
#include "importer/values/statuses.h"
#include "importer/values/times.h"

namespace orderbase::importer {

struct Condition {
  std::string column;
  std::string value;
};

// What the user has said about the files. With their content, this decides what orders they make.
struct Choices {
  std::map<Field, std::string> columns;    // --map: a name, a number, a template, or empty for none
  std::map<Field, std::string> constants;  // --set
  std::map<Field, std::string> defaults;   // --default
  Statuses::Translations statuses;
  std::vector<Condition> swap_when;
  std::vector<Condition> skip_when;

  std::string encoding{kUtf8};
  std::optional<char> delimiter;
  bool has_header = true;
  std::optional<DecimalMark> decimal_mark;
  std::optional<DateOrder> date_order;
  TimeZone timezone;
  bool update = false;

  // Refuses those that no file could satisfy.
  Result<> check() const;

  bool changes_orders() const {
    return !(columns.empty() && constants.empty() && defaults.empty() && statuses.empty() &&
             swap_when.empty() && skip_when.empty());
  }

  // Every column that they mention.
  std::vector<std::string> named_columns() const;

  // Equal for equal choices, and different for different ones.
  std::string to_string() const;
};

// "{Date} {Time}" has three: a column, a space and a column.
struct TemplatePart {
  std::string text;
  bool is_column = false;
};

std::vector<TemplatePart> parse_template(std::string_view text);

}  // namespace orderbase::importer
