#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "importer/checks/contradictions.h"
#include "importer/values/meanings.h"

// The base of the checks behind contradictions.h.
namespace orderbase::importer {

using CountedValue = ValueCounts::Value;
using CountedValues = std::vector<CountedValue>;

// Lists the values for a message.
std::string list_values(const CountedValues& values);

// Whether the columns are named "buyer" and "seller", as in the API.
bool has_the_apis_parties(const Mapping& mapping);

// One examined column with its statistics. Each subclass adds the checks of one subject.
class ColumnCheck {
 public:
  ColumnCheck(const ExaminedColumn& examined, const ColumnStats& seen, const ReadSpec& spec);

 protected:
  bool is_chosen(Field field) const { return mapping_->origin(field).chosen; }

  Question ask(std::string_view finding, std::vector<Option> suggested) const;
  // Returns the values that have one of these meanings, or none if the column holds free text.
  CountedValues values_meaning(std::initializer_list<Meaning> meanings) const;
  std::vector<Option> for_each_value(const std::string& flag, const CountedValues& values) const;
  bool is_flag() const;
  bool holds_amounts() const;

  std::size_t column_;
  ColumnKind kind_;
  bool of_item_;
  const ColumnStats* seen_;
  const ReadSpec* spec_;
  const Mapping* mapping_;
  std::string name_;
  std::string word_;
  std::string shown_name_;

 private:
  bool has_value_meaning(Meaning meaning) const;
  bool has_direction_letters() const;
  Meaning meaning_here(const std::string& text) const;
};

// Calls `check` on a `Check` for each examined column, and collects the questions.
template <typename Check, typename Function>
void check_each_column(const OrderStats& stats, const ReadSpec& spec, const Function& check,
                       Questions& questions) {
  for (std::size_t i = 0; i < stats.columns.size(); ++i) {
    const Check column(spec.examined[i], stats.columns[i], spec);
    if (std::optional<Question> question = std::invoke(check, column))
      questions.push_back(*std::move(question));
  }
}

// Each of these appends its questions.
void check_currency(const OrderStats& stats, const ReadSpec& spec, Questions& questions);
void check_status(const OrderStats& stats, const ReadSpec& spec, Questions& questions);
void check_total(const OrderStats& stats, const ReadSpec& spec, Questions& questions);
void check_direction(const OrderStats& stats, const ReadSpec& spec, const UserOptions& user_options,
                     Questions& questions);

}  // namespace orderbase::importer
