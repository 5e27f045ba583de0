#include "importer/survey/notation_stats.h"

#include <algorithm>
#include <map>
#include <vector>

#include <fmt/format.h>
#include <unicode/normalizer2.h>

#include "base/text.h"
#include "importer/values/scanner.h"

namespace orderbase::importer {
namespace {

constexpr std::size_t kMaxStatuses = 20;

Error ambiguity_error(std::string message) {
  return {ErrorCode::kInvalidParameter, std::move(message)};
}

// Removes differences of case and Unicode form, and trailing full stops.
std::string folded(const std::string& text) {
  UErrorCode status = U_ZERO_ERROR;
  std::string plain;
  icu::Normalizer2::getNFKCCasefoldInstance(status)
      ->normalize(icu::UnicodeString::fromUTF8(text), status)
      .toUTF8String(plain);
  return plain.erase(plain.find_last_not_of('.') + 1);
}

}  // namespace

void NotationStats::add(const Row& row, const Mapping& mapping) {
  if (!context_ && !row.context.empty()) context_ = RejectContext::parse(row.context);
  add_cells(row.cells, mapping);
  for (const Cells& item : row.items) add_cells(item, mapping);

  const std::string_view status = mapping.cell(row, Field::kStatus);
  if (!status.empty() && statuses_.size() < kMaxStatuses && !statuses_.contains(status)) {
    statuses_.emplace(status);
  }
  const std::string_view symbol = mapping.cell(row, Field::kSymbol).substr(0, kMaxNameBytes);
  if (symbols_.size() <= kMaxSymbols) symbols_.try_emplace(hash_of(symbol), symbol);
}

void NotationStats::add_cells(const Cells& cells, const Mapping& mapping) {
  for (const FieldInfo& info : all_fields()) {
    if (info.type != FieldType::kNumber && info.type != FieldType::kTime) continue;
    const std::optional<std::size_t> column = mapping.origin(info.field).column;
    if (!column || cells[*column].empty()) continue;
    add_sign(info.field, cells[*column]);
    if (cells.type(*column) != CellType::kText) continue;
    if (info.type == FieldType::kTime) {
      add_time(cells[*column]);
      continue;
    }
    Marks& seen = marks_[static_cast<std::size_t>(mark_hint(cells[*column]))];
    if (seen.count++ == 0) seen.example = excerpt(cells[*column]);
  }
}

void NotationStats::add_sign(Field field, std::string_view text) {
  const bool is_amount = field == Field::kAmount || field == Field::kItemTotal;
  if (!is_amount && field != Field::kRefunded && field != Field::kItemRefunded) return;
  const bool is_bare = is_digit(text.front()) && is_digit(text.back());
  if (is_bare && (is_amount ? entry_marks_[0] : has_positive_refund_)) return;
  const std::optional<Number> number = likely_number(text);
  if (!number || number->value.is_zero()) return;
  if (is_amount) {
    entry_marks_.set(static_cast<std::size_t>(number->entry));
  } else {
    (number->value.sign() > 0 ? has_positive_refund_ : has_negative_refund_) = true;
  }
}

void NotationStats::add_time(std::string_view text) {
  const DateOrderHint hint = date_order_hint(text);
  if (hint.fitting.any()) possible_orders_ &= hint.fitting;
  if (hint.is_ambiguous && ambiguous_date_.empty()) ambiguous_date_ = excerpt(text);
}

void NotationStats::append(NotationStats later) {
  for (std::size_t i = 0; i < marks_.size(); ++i) {
    if (marks_[i].count == 0) marks_[i].example = later.marks_[i].example;
    marks_[i].count += later.marks_[i].count;
  }
  possible_orders_ &= later.possible_orders_;
  entry_marks_ |= later.entry_marks_;
  has_positive_refund_ = has_positive_refund_ || later.has_positive_refund_;
  has_negative_refund_ = has_negative_refund_ || later.has_negative_refund_;
  if (ambiguous_date_.empty()) ambiguous_date_ = later.ambiguous_date_;
  if (statuses_.size() < kMaxStatuses) statuses_.merge(later.statuses_);
  if (symbols_.size() <= kMaxSymbols) symbols_.merge(later.symbols_);
  if (!context_) context_ = later.context_;
}

Result<> NotationStats::resolve(const UserOptions& user_options, ReadSpec& spec) const {
  spec.decimal_mark =
      user_options.decimal_mark ? *user_options.decimal_mark : TRY(decimal_mark(spec.layout));
  spec.times.order = user_options.date_order ? user_options.date_order : TRY(date_order());
  spec.signs = signs();
  TRY(check_symbols(spec.mapping));
  return check_statuses(spec);
}

// If the file uses both marks and no number is ambiguous, the commoner mark wins, and the rows with
// the other are rejected.
Result<DecimalMark> NotationStats::decimal_mark(const Layout& layout) const {
  const std::uint64_t points = marks(MarkHint::kPoint).count;
  const std::uint64_t commas = marks(MarkHint::kComma).count;
  const bool has_ambiguous_comma = marks(MarkHint::kAmbiguousComma).count > 0;
  const Marks& ambiguous =
      marks(has_ambiguous_comma ? MarkHint::kAmbiguousComma : MarkHint::kAmbiguousPoint);
  const DecimalMark commoner = commas > points ? DecimalMark::kComma : DecimalMark::kPoint;
  if (ambiguous.count == 0) return commoner;
  const auto ask = [&](std::string_view why) {
    return ambiguity_error(
        fmt::format("the mark in {} may separate thousands or decimals, and {}. Give "
                    "--decimal . or --decimal , to say which mark separates decimals",
                    ambiguous.example, why));
  };
  if (context_ && context_->decimal_mark) {
    if (points + commas == 0 || commoner == context_->decimal_mark) return *context_->decimal_mark;
    return ask("this file's source had the other decimal mark");
  }
  if (points > 0 && commas > 0) {
    return ask(fmt::format("the file has both {} and {}", marks(MarkHint::kPoint).example,
                           marks(MarkHint::kComma).example));
  }
  // People who write 1.200 for twelve hundred seldom separate cells with commas.
  const bool suggests_a_point = layout.is_json() || layout.delimiter == ",";
  if (commas > 0 && has_ambiguous_comma && suggests_a_point && ambiguous.count > commas) {
    return ask(fmt::format("{} may be a slip", marks(MarkHint::kComma).example));
  }
  const bool is_bare = ambiguous.example.find_first_not_of("\"-.0123456789") == std::string::npos;
  if (points + commas > 0 || (suggests_a_point && is_bare)) return commoner;
  return ask("no other number tells");
}

Result<std::optional<DateOrder>> NotationStats::date_order() const {
  std::vector<std::string_view> possible;
  for (std::size_t i = 0; i < kDateOrderNames.size(); ++i) {
    if (possible_orders_[i]) possible.push_back(kDateOrderNames[i]);
  }
  const std::optional<DateOrder> sources =
      context_ && !ambiguous_date_.empty() ? context_->date_order : std::nullopt;
  if (sources && possible_orders_[static_cast<std::size_t>(*sources)]) return sources;
  if (!sources && possible.size() == 1) return date_order_named(possible.front());
  if (ambiguous_date_.empty()) return std::nullopt;
  if (sources || possible.empty()) {
    return ambiguity_error(
        fmt::format("the dates are not all in one order, so {} could be two. Give "
                    "--date-order dmy, mdy or ymd; dates that do not fit are rejected",
                    ambiguous_date_));
  }
  return ambiguity_error(
      fmt::format("{} could be two dates, and no other date tells. Give --date-order {}",
                  ambiguous_date_, fmt::join(possible, " or ")));
}

// A card statement or an invoice marks only its credits, whose sign is opposite to that of the
// unmarked amounts.
Signs NotationStats::signs() const {
  if (context_) return context_->signs;
  const auto has = [&](EntryMark mark) { return entry_marks_[static_cast<std::size_t>(mark)]; };
  return {.credits_are_negative =
              has(EntryMark::kCredit) && has(EntryMark::kUnmarked) && !has(EntryMark::kDebit),
          .refunds_are_negative = has_negative_refund_ && !has_positive_refund_};
}

// Names are compared byte for byte, so BTC and btc would be two balances.
Result<> NotationStats::check_symbols(const Mapping& mapping) const {
  if (mapping.origin(Field::kSymbol).chosen) return {};
  std::map<std::string, std::string_view> spellings;
  for (const auto& [hash, symbol] : symbols_) {
    const auto [other, is_new] = spellings.try_emplace(folded(symbol), symbol);
    if (is_new || other->first.empty()) continue;
    return ambiguity_error(
        fmt::format("the symbols {} and {} look like one. Spell them alike, or give --map "
                    "symbol=COLUMN to keep them apart",
                    excerpt(other->second), excerpt(symbol)));
  }
  return {};
}

// A wrong status mapping stops the import here, since it would otherwise reject every row.
Result<> NotationStats::check_statuses(const ReadSpec& spec) const {
  const Mapping::Origin& origin = spec.mapping.origin(Field::kStatus);
  const auto is_known = [&](std::string_view text) {
    return spec.statuses->find(text).has_value();
  };
  const std::string defined = fmt::to_string(fmt::join(spec.statuses->defined(), ", "));
  for (const Mapping::StatusRule& rule : spec.mapping.status_when())
    TRY(spec.statuses->lifecycle().check(rule.status, "--status-when"));
  if ((!origin.column || origin.has_default) && !is_known(origin.fallback)) {
    return invalid_parameter(
        "status",
        fmt::format("must be one of {}, not {}. Give one with {} status=VALUE", defined,
                    excerpt(origin.fallback), origin.has_default ? "--default" : "--set"));
  }
  if (statuses_.empty() || spec.layout.is_rejects || std::ranges::any_of(statuses_, is_known))
    return {};
  std::vector<std::string> theirs;
  for (const std::string& status : statuses_) theirs.push_back(excerpt(status));
  return ambiguity_error(
      fmt::format("the column {} has {}, but the statuses here are {}. Translate each with "
                  "--status THEIRS=OURS, or give --map status= to keep them as detail",
                  excerpt(origin.name), fmt::join(theirs, ", "), defined));
}

}  // namespace orderbase::importer
