#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "importer/input/encoding.h"
#include "importer/mapping/fields.h"
#include "importer/values/numbers.h"
#include "importer/values/statuses.h"
#include "importer/values/times.h"

namespace orderbase::importer {

struct Condition {
  std::string column;
  std::string value;
};

struct StatusCondition {
  std::string status;
  Condition condition;
};

// One command-line option, such as {"--map", "amount=Total"}.
struct Option {
  std::string flag;
  std::string value;  // empty if the flag takes none

  bool operator==(const Option&) const = default;
};

// Quotes the options so that they can be pasted into a shell.
std::string shell_words(const std::vector<Option>& options);

// The options that say how to read the files. They and the files' content determine the orders.
struct UserOptions {
  std::map<Field, std::string> columns;    // --map: a name, a number, a template, or empty for none
  std::map<Field, std::string> constants;  // --set
  std::map<Field, std::string> defaults;   // --default
  Statuses::Translations statuses;
  std::vector<Condition> swap_when;
  std::vector<Condition> skip_when;
  std::vector<StatusCondition> status_when;
  std::vector<std::string> ignored;  // columns that raise no question
  bool ignores_sign = false;
  bool refs_per_buyer = false;

  std::string encoding{kUtf8};
  std::optional<std::string> delimiter;
  bool has_header = true;
  std::optional<DecimalMark> decimal_mark;
  std::optional<DateOrder> date_order;
  TimeZone timezone;
  bool update = false;
  bool overrides = false;  // not in to_string(), so that giving it continues a job

  // Parses an option that sets one of the members from `columns` to `refs_per_buyer`.
  Result<> add(const Option& option);

  // Refuses options that no file could satisfy.
  Result<> check() const;

  bool changes_orders() const {
    return !columns.empty() || !constants.empty() || !defaults.empty() || !statuses.empty() ||
           !swap_when.empty() || !skip_when.empty() || !status_when.empty() || ignores_sign;
  }

  // Returns every column that the options mention.
  std::vector<std::string> named_columns() const;

  // Returns the text that goes into the plan's fingerprint. Options that make different orders give
  // different texts.
  std::string to_string() const;
};

// "{Date} {Time}" has three parts: a column, a space and a column.
struct TemplatePart {
  std::string text;
  bool is_column = false;
};

std::vector<TemplatePart> parse_template(std::string_view text);

}  // namespace orderbase::importer
