#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "importer/checks/order_stats.h"
#include "importer/mapping/user_options.h"

// This folder finds the columns of a file that contradict its mapping, such as a "Cancelled" flag
// that no field reads, and turns each into a question for the user. Nothing that the user chose
// explicitly is questioned. One answer may resolve later questions, so their order matters.
//
// Each survey thread gathers statistics of its own (order_stats.h), and the planning thread checks
// their sum. Nothing here is stored, so a crash loses nothing.
namespace orderbase::importer {

// A contradiction between a file and its mapping, with the options that give each answer.
struct Question {
  std::string reason;              // names the column
  std::vector<Option> suggested;   // empty if the importer cannot guess the answer
  std::vector<Option> unchanged;   // these keep the current mapping
  std::optional<Field> unset;      // the suggestion replaces this field's --set
  std::string party;               // whose balance to show, since the totals may not change
  std::vector<std::size_t> files;  // indexes into Plan::files
};

using Questions = std::vector<Question>;

// Asks which of two columns is the amount, and which rows form one order.
Questions question_mapping(const OrderStats& stats, const ReadSpec& spec);

// Asks about the currency, the status, the total and the direction, in that order.
Questions question_money(const OrderStats& stats, const ReadSpec& spec,
                         const UserOptions& user_options);

}  // namespace orderbase::importer
