// Matches a file's columns to fields, first by the user's options and then by their headings.

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/mapping/column_names.h"
#include "importer/mapping/mapping.h"
#include "importer/values/cells.h"
#include "importer/values/currencies.h"
#include "importer/values/times.h"

namespace orderbase::importer {

class Mapping::Resolver {
 public:
  Resolver(const Layout& layout, const UserOptions& user_options)
      : layout_(&layout), user_options_(&user_options), taken_(layout.columns.size()) {
    for (const Column& column : layout.columns) headings_.push_back(Heading::parse(column.heading));
    apply_heading_rules(headings_);
    mapping_.width_ = layout.columns.size();
    mapping_.is_json_ = layout.is_json();
    mapping_.has_item_array_ = !layout.item_array.empty();
    mapping_.is_own_export_ = has_header(kOwnHeader);
    mapping_.ignores_sign_ = user_options.ignores_sign;
    mapping_.refs_per_buyer_ = user_options.refs_per_buyer;
  }

  Result<Mapping> resolve() && {
    TRY(apply_user_options());
    for (const FieldInfo& info : all_fields()) {
      if (!origin(info.field).chosen && !info.needs_opt_in()) TRY(recognise(info));
      const bool is_item_row = info.of_item() && !mapping_.has_item_array_;
      if (is_item_row && mapping_.has_column(info.field)) mapping_.rows_are_items_ = true;
    }
    take_credits_and_debits();
    take_opted_in();
    mapping_.swap_when_ = TRY(predicates_of(user_options_->swap_when, "--swap-when"));
    for (const Condition& condition : user_options_->skip_when) {
      const Result<Predicate> predicate = predicate_of(condition, "--skip-when", /*of_item=*/true);
      if (predicate && column_at(predicate->column).of_item) {
        mapping_.skip_item_when_.push_back(*predicate);
      } else {
        mapping_.skip_when_.push_back(TRY(predicate_of(condition, "--skip-when")));
      }
    }
    for (const auto& [status, condition] : user_options_->status_when)
      mapping_.status_when_.push_back({status, TRY(predicate_of(condition, "--status-when"))});
    list_optional_columns();
    list_other_columns();
    take_symbol_from_heading();
    TRY(check_complete());
    TRY(check_no_date_is_missed());
    return std::move(mapping_);
  }

 private:
  using Columns = std::vector<std::size_t>;

  Origin& origin(Field field) { return mapping_.origins_[static_cast<std::size_t>(field)]; }
  const Column& column_at(std::size_t column) const { return layout_->columns[column]; }

  static constexpr std::string_view kOwnHeader =
      "id,ref,buyer,seller,type,symbol,amount,status,settled,refunded,";
  static constexpr std::string_view kOwnHeaderRest =
      "items,detail,created_at,updated_at,version,legs,tags,hold,expires_at,";

  bool has_header(std::string_view start) const {
    std::string names;
    for (const Column& column : layout_->columns) names += column.name + ',';
    return !layout_->is_json() && names.starts_with(start);
  }

  Result<> apply_user_options() {
    for (const FieldInfo& info : all_fields()) origin(info.field).fallback = info.fallback;
    for (const auto& [field, text] : user_options_->defaults) {
      origin(field) = {.fallback = text, .has_default = true};
    }
    for (const auto& [field, text] : user_options_->constants) {
      origin(field) = {.fallback = text, .chosen = true, .is_constant = true};
    }
    for (const auto& [field, wanted] : user_options_->columns) {
      origin(field).chosen = true;
      if (!wanted.empty()) TRY(choose(info_of(field), wanted));
    }
    return {};
  }

  Result<> choose(const FieldInfo& info, const std::string& wanted) {
    const bool of_item = mapping_.has_item_array_ && info.of_item();
    const Result<std::size_t> column = find_column(*layout_, wanted, "--map", of_item);
    if (column) {
      take(info.field, *column);
      return {};
    }

    std::vector<Part> parts;
    for (const TemplatePart& part : parse_template(wanted)) {
      parts.push_back({part.text});
      if (part.is_column)
        parts.back().column = TRY(find_column(*layout_, part.text, "--map", of_item));
    }
    if (std::ranges::none_of(parts, [](const Part& part) { return part.column.has_value(); })) {
      return column.error();
    }
    take_template(info.field, std::move(parts));
    return {};
  }

  void take(Field field, std::size_t column) {
    origin(field).column = column;
    origin(field).name = column_at(column).name;
    origin(field).heading = headings_[column];
    taken_[column] = true;
  }

  void take_template(Field field, std::vector<Part> parts) {
    Origin& made = origin(field);
    for (const Part& part : parts) {
      made.name += part.column ? fmt::format("{{{}}}", column_at(*part.column).name) : part.text;
      if (!part.column) continue;
      taken_[*part.column] = true;
      if (!made.heading.offset) made.heading.offset = headings_[*part.column].offset;
    }
    made.column = mapping_.width_ + mapping_.templated_.size();
    made.parts = std::move(parts);
    mapping_.templated_.push_back(field);
  }

  Result<> recognise(const FieldInfo& info) {
    Columns fitting = columns_named(info.usual_names, info);
    if (fitting.empty()) fitting = columns_named(info.vague_names, info);
    if (info.field == Field::kRef && fitting.size() == 1) fitting = {own_id_or(fitting.front())};
    if (info.field == Field::kAmount && fitting.size() == 2) {
      origin(info.field).alternative = fitting.back();
      fitting.pop_back();
    }
    if (fitting.size() == 1 && info.type == FieldType::kTime &&
        needs_zone_column(fitting.front())) {
      take_with_zone(info.field, {{.column = fitting.front()}});
    } else if (fitting.size() == 1) {
      take(info.field, fitting.front());
    }
    if (fitting.size() <= 1 || (info.type == FieldType::kTime && join_date_and_time(info, fitting)))
      return {};
    return Error{ErrorCode::kInvalidParameter,
                 fmt::format("the columns {} each fit {}. Choose one with {}",
                             list_columns(*layout_, fitting, " and "), info.name,
                             options_to_map(info.field, fitting))};
  }

  // A file opts in by being Orderbase's own or by having legs, and the user by a --default.
  void take_opted_in() {
    const bool is_meant =
        layout_->has_legs || has_header(fmt::format("{}{}", kOwnHeader, kOwnHeaderRest));
    for (const FieldInfo& info : all_fields()) {
      if (!info.needs_opt_in() || origin(info.field).chosen) continue;
      const std::optional<std::size_t> column = find_namesake(*layout_, info.field);
      if (!column || taken_[*column]) continue;
      if (is_meant || origin(info.field).has_default) {
        take(info.field, *column);
      } else {
        origin(info.field).namesake = column;
      }
    }
  }

  std::string options_to_map(Field field, const Columns& columns) const {
    constexpr std::size_t kMostShown = 5;
    std::vector<std::string> options;
    for (std::size_t i = 0; i < std::min(columns.size(), kMostShown); ++i) {
      const std::string column = option_name(*layout_, columns[i]);
      options.push_back(
          shell_words({{"--map", fmt::format("{}={}", info_of(field).name, column)}}));
    }
    return fmt::to_string(fmt::join(options, " or "));
  }

  // A list of payments has the payment's id before the invoice's number. The payment's id is the
  // better ref, because an invoice may have several payments and a payment may have no invoice.
  std::size_t own_id_or(std::size_t ref) const {
    const auto has = [&](Field field) {
      return !columns_named(info_of(field).usual_names, info_of(field)).empty();
    };
    if (!headings_[ref].word.starts_with("invoice") || has(Field::kItemSku) ||
        has(Field::kItemPrice) || has(Field::kItemTotal))
      return ref;
    for (std::size_t i = 0; i < ref; ++i) {
      Scanner example(column_at(i).example);
      const bool is_prefixed = !example.letters().empty() && example.take("_");  // as ch_3Nk
      if (!taken_[i] &&
          (is_among(headings_[i].word, "transactionid txid txnid paymentid chargeid") ||
           (headings_[i].word == "id" && is_prefixed)))
        return i;
    }
    return ref;
  }

  Columns columns_named(std::string_view names, const FieldInfo& info) const {
    Columns found;
    for (std::size_t i = 0; i < headings_.size(); ++i) {
      const std::string& word = headings_[i].word;
      if (taken_[i] || !can_hold(column_at(i), info)) continue;
      if (is_among(word, names) || (column_at(i).of_item && is_among("item" + word, names))) {
        found.push_back(i);
      }
    }
    return found;
  }

  bool can_hold(const Column& column, const FieldInfo& info) const {
    if (column.of_item != (mapping_.has_item_array_ && info.of_item())) return false;
    // A JSON file's items are its item array.
    if (info.field == Field::kItems) return column.has_arrays && !layout_->is_json();
    return info.type == FieldType::kJson ? column.has_objects : column.has_text;
  }

  bool join_date_and_time(const FieldInfo& info, const Columns& fitting) {
    const auto ending_in = [&](std::string_view english, std::string_view chinese) {
      return std::ranges::find_if(fitting, [&](std::size_t column) {
        const std::string& word = headings_[column].word;
        return (word.ends_with(english) && word != "datetime") || word.ends_with(chinese);
      });
    };
    const auto date = ending_in("date", "日期");
    const auto time = ending_in("time", "时间");
    if (fitting.size() != 2 || date == fitting.end() || time == fitting.end()) return false;
    take_with_zone(info.field, {{.column = *date}, {" "}, {.column = *time}});
    return true;
  }

  std::optional<std::size_t> zone_column() const {
    const auto found = std::ranges::find_if(
        headings_, [](const Heading& heading) { return is_among(heading.word, "timezone 时区"); });
    if (found == headings_.end()) return std::nullopt;
    return found - headings_.begin();
  }

  // The file's time zone column applies, unless the times are absolute already, as Unix times are.
  bool needs_zone_column(std::size_t column) const {
    const auto is_time = [](const std::string& text) {
      return read_time(text, {.order = DateOrder::kDmy}, "").has_value();
    };
    const std::string& example = column_at(column).example;
    return zone_column() && !headings_[column].offset &&
           (!is_time(example) || is_time(example + " UTC"));
  }

  void take_with_zone(Field field, std::vector<Part> parts) {
    if (zone_column()) parts.insert(parts.end(), {{" "}, {.column = zone_column()}});
    take_template(field, std::move(parts));
  }

  Result<std::vector<Predicate>> predicates_of(const std::vector<Condition>& conditions,
                                               std::string_view option) const {
    std::vector<Predicate> predicates;
    predicates.reserve(conditions.size());
    for (const Condition& condition : conditions)
      predicates.push_back(TRY(predicate_of(condition, option)));
    return predicates;
  }

  // A trailing "!" means COLUMN!=VALUE, unless it is part of a column's name.
  Result<Predicate> predicate_of(const Condition& condition, std::string_view option,
                                 bool of_item = false) const {
    std::string_view name = condition.column;
    const bool is_negated = name.ends_with('!') && !find_column(*layout_, name, option, of_item);
    if (is_negated) name.remove_suffix(1);
    return Predicate{TRY(find_column(*layout_, name, option, of_item)), condition.value,
                     is_negated};
  }

  // The status and the symbol are left out. A placeholder there would get the default, which would
  // then decide about the money.
  void list_optional_columns() {
    for (const FieldInfo& info : all_fields()) {
      const bool is_optional = info.field != Field::kStatus && info.field != Field::kSymbol;
      if (const Origin& from = origin(info.field); is_optional && from.column && from.parts.empty())
        mapping_.optional_columns_.push_back(*from.column);
    }
  }

  void list_other_columns() {
    for (std::size_t i = 0; i < taken_.size(); ++i) {
      if (taken_[i] || column_at(i).is_nested) continue;
      (column_at(i).of_item ? mapping_.other_item_columns_ : mapping_.other_columns_).push_back(i);
    }
  }

  // A bank statement may have a credit and a debit column in place of an amount.
  void take_credits_and_debits() {
    if (gives_amount() || origin(Field::kAmount).chosen || origin(Field::kDebit).chosen) return;
    const Columns credits = columns_named(
        "credit credits creditamount deposit deposits moneyin paidin inflow haben 收入 收入金额 "
        "贷方金额",
        info_of(Field::kAmount));
    const Columns debits = columns_named(
        "debit debits debitamount withdrawal withdrawals moneyout paidout outflow soll 支出 "
        "支出金额 借方金额",
        info_of(Field::kDebit));
    if (credits.size() != 1 || debits.size() != 1) return;
    take(Field::kAmount, credits.front());
    take(Field::kDebit, debits.front());
  }

  bool gives_amount() const {
    const auto has = [&](Field field) { return mapping_.has(field); };
    return has(Field::kAmount) || has(Field::kItems) || has(Field::kItemTotal) ||
           (has(Field::kItemQuantity) && has(Field::kItemPrice));
  }

  void take_symbol_from_heading() {
    for (const Field field : {Field::kAmount, Field::kItemTotal, Field::kItemPrice}) {
      if (mapping_.has(Field::kSymbol)) return;
      origin(Field::kSymbol).fallback = code_of(origin(field).heading.currency);
    }
  }

  Result<> check_complete() const {
    const auto missing = [&](std::string_view what, std::string_view options) {
      const std::string where =
          layout_->header ? fmt::format(", on line {},", layout_->header->line()) : "";
      return Error{ErrorCode::kInvalidParameter,
                   fmt::format("no column gives the {}. Give {}. The columns{} are {}", what,
                               options, where, list_all_columns(*layout_))};
    };
    const auto has = [&](Field field) { return mapping_.has(field); };
    if (!gives_amount()) {
      return missing("amount", "--map amount=COLUMN, or both item.quantity and item.price");
    }
    if (!has(Field::kSymbol)) {
      return missing("currency", "--set symbol=USD or the like, or --map symbol=COLUMN");
    }
    if (user_options_->update && !has(Field::kRef)) {
      return missing("order number, which --update needs", "--map ref=COLUMN");
    }
    if (has(Field::kItems) && (mapping_.rows_are_items_ || mapping_.has_item_array_)) {
      return Error{ErrorCode::kInvalidParameter,
                   "the items are both a list in one column and columns of their own. Give "
                   "--map items= to use the columns"};
    }
    return {};
  }

  // Without this check, dates under an unknown heading would leave every order dated today.
  Result<> check_no_date_is_missed() {
    if (mapping_.has(Field::kCreatedAt) || mapping_.has(Field::kUpdatedAt) ||
        origin(Field::kCreatedAt).chosen || layout_->is_rejects)
      return {};
    Columns dated = mapping_.other_columns_;
    std::erase_if(
        dated, [&](std::size_t column) { return !looks_like_a_date(column_at(column).example); });
    if (dated.empty()) return {};
    return Error{ErrorCode::kInvalidParameter,
                 fmt::format("no column is named like the order's date, but there are dates in {}. "
                             "Give {}, or --map created_at= for the time of the import",
                             list_columns(*layout_, dated, " and "),
                             options_to_map(Field::kCreatedAt, dated))};
  }

  const Layout* layout_;
  const UserOptions* user_options_;
  std::vector<Heading> headings_;
  std::vector<bool> taken_;
  Mapping mapping_;
};

Result<Mapping> Mapping::resolve(const Layout& layout, const UserOptions& user_options) {
  return Resolver(layout, user_options).resolve();
}

}  // namespace orderbase::importer
