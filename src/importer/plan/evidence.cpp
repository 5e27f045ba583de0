#include "importer/plan/evidence.h"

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

Error doubt(std::string message) {
  return {ErrorCode::kInvalidParameter, std::move(message)};
}

// The same in any case and Unicode form, and with a full stop after it.
std::string folded(const std::string& text) {
  UErrorCode status = U_ZERO_ERROR;
  std::string plain;
  icu::Normalizer2::getNFKCCasefoldInstance(status)
      ->normalize(icu::UnicodeString::fromUTF8(text), status)
      .toUTF8String(plain);
  return plain.erase(plain.find_last_not_of('.') + 1);
}

}  // namespace

void Evidence::add(const Row& row, const Mapping& mapping) {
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

void Evidence::add_cells(const Cells& cells, const Mapping& mapping) {
  for (const FieldInfo& info : all_fields()) {
    if (info.kind != Kind::kNumber && info.kind != Kind::kTime) continue;
    const std::optional<std::size_t> column = mapping.origin(info.field).column;
    if (!column || cells[*column].empty()) continue;
    add_sign(info.field, cells[*column]);
    if (cells.type(*column) != CellType::kText) continue;
    if (info.kind == Kind::kTime) {
      add_time(cells[*column]);
      continue;
    }
    Marks& seen = marks_[static_cast<std::size_t>(mark_hint(cells[*column]))];
    if (seen.count++ == 0) seen.example = excerpt(cells[*column]);
  }
}

void Evidence::add_sign(Field field, std::string_view text) {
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

void Evidence::add_time(std::string_view text) {
  const OrderHint hint = order_hint(text);
  if (hint.fitting.any()) possible_orders_ &= hint.fitting;
  if (hint.readings_differ && doubtful_date_.empty()) doubtful_date_ = excerpt(text);
}

void Evidence::append(Evidence later) {
  for (std::size_t i = 0; i < marks_.size(); ++i) {
    if (marks_[i].count == 0) marks_[i].example = later.marks_[i].example;
    marks_[i].count += later.marks_[i].count;
  }
  possible_orders_ &= later.possible_orders_;
  entry_marks_ |= later.entry_marks_;
  has_positive_refund_ = has_positive_refund_ || later.has_positive_refund_;
  has_negative_refund_ = has_negative_refund_ || later.has_negative_refund_;
  if (doubtful_date_.empty()) doubtful_date_ = later.doubtful_date_;
  if (statuses_.size() < kMaxStatuses) statuses_.merge(later.statuses_);
  if (symbols_.size() <= kMaxSymbols) symbols_.merge(later.symbols_);
  if (!context_) context_ = later.context_;
}

Result<> Evidence::settle(const Choices& choices, Reading& reading) const {
  reading.decimal_mark =
      choices.decimal_mark ? *choices.decimal_mark : TRY(decimal_mark(reading.layout));
  reading.times.order = choices.date_order ? choices.date_order : TRY(date_order());
  reading.signs = signs();
  TRY(check_symbols(reading.mapping));
  return check_statuses(reading);
}

// Where the file has both marks and no number in doubt, the rarer one is rejected row by row.
Result<DecimalMark> Evidence::decimal_mark(const Layout& layout) const {
  const std::uint64_t points = marks(MarkHint::kPoint).count;
  const std::uint64_t commas = marks(MarkHint::kComma).count;
  const bool has_doubtful_comma = marks(MarkHint::kDoubtfulComma).count > 0;
  const Marks& doubtful =
      marks(has_doubtful_comma ? MarkHint::kDoubtfulComma : MarkHint::kDoubtfulPoint);
  const DecimalMark commoner = commas > points ? DecimalMark::kComma : DecimalMark::kPoint;
  if (doubtful.count == 0) return commoner;
  const auto ask = [&](std::string_view why) {
    return doubt(
        fmt::format("the mark in {} may separate thousands or decimals, and {}. Give "
                    "--decimal . or --decimal , to say which mark separates decimals",
                    doubtful.example, why));
  };
  if (context_ && context_->decimal_mark) {
    if (points + commas == 0 || commoner == context_->decimal_mark) return *context_->decimal_mark;
    return ask("this file's source had the other decimal mark");
  }
  if (points > 0 && commas > 0) {
    return ask(fmt::format("the file has both {} and {}", marks(MarkHint::kPoint).example,
                           marks(MarkHint::kComma).example));
  }
  // Those who write 1.200 for twelve hundred seldom separate cells with commas.
  const bool suggests_a_point = layout.is_json() || layout.delimiter == ",";
  if (commas > 0 && has_doubtful_comma && suggests_a_point && doubtful.count > commas) {
    return ask(fmt::format("{} may be a slip", marks(MarkHint::kComma).example));
  }
  const bool is_bare = doubtful.example.find_first_not_of("\"-.0123456789") == std::string::npos;
  if (points + commas > 0 || (suggests_a_point && is_bare)) return commoner;
  return ask("no other number tells");
}

Result<std::optional<DateOrder>> Evidence::date_order() const {
  std::vector<std::string_view> possible;
  for (std::size_t i = 0; i < kDateOrderNames.size(); ++i) {
    if (possible_orders_[i]) possible.push_back(kDateOrderNames[i]);
  }
  const std::optional<DateOrder> sources =
      context_ && !doubtful_date_.empty() ? context_->date_order : std::nullopt;
  if (sources && possible_orders_[static_cast<std::size_t>(*sources)]) return sources;
  if (!sources && possible.size() == 1) return date_order_named(possible.front());
  if (doubtful_date_.empty()) return std::nullopt;
  if (sources || possible.empty()) {
    return doubt(
        fmt::format("the dates are not all in one order, so {} could be two. Give "
                    "--date-order dmy, mdy or ymd; dates that do not fit are rejected",
                    doubtful_date_));
  }
  return doubt(fmt::format("{} could be two dates, and no other date tells. Give --date-order {}",
                           doubtful_date_, fmt::join(possible, " or ")));
}

// A card's statement or an invoice marks only its credits, which go against the other amounts.
Signs Evidence::signs() const {
  if (context_) return context_->signs;
  const auto has = [&](EntryMark mark) { return entry_marks_[static_cast<std::size_t>(mark)]; };
  return {.credits_are_negative =
              has(EntryMark::kCredit) && has(EntryMark::kUnmarked) && !has(EntryMark::kDebit),
          .refunds_are_negative = has_negative_refund_ && !has_positive_refund_};
}

// Names are compared byte for byte, so BTC and btc would be two balances.
Result<> Evidence::check_symbols(const Mapping& mapping) const {
  if (mapping.origin(Field::kSymbol).chosen) return {};
  std::map<std::string, std::string_view> spellings;
  for (const auto& [hash, symbol] : symbols_) {
    const auto [other, is_new] = spellings.try_emplace(folded(symbol), symbol);
    if (is_new || other->first.empty()) continue;
    return doubt(
        fmt::format("the symbols {} and {} look like one. Spell them alike, or give --map "
                    "symbol=COLUMN to keep them apart",
                    excerpt(other->second), excerpt(symbol)));
  }
  return {};
}

// One mistake would otherwise have row after row rejected.
Result<> Evidence::check_statuses(const Reading& reading) const {
  const Mapping::Origin& origin = reading.mapping.origin(Field::kStatus);
  const auto is_known = [&](std::string_view text) {
    return reading.statuses->find(text).has_value();
  };
  const std::string defined = fmt::to_string(fmt::join(reading.statuses->defined(), ", "));
  for (const Mapping::StatusTest& rule : reading.mapping.status_when())
    TRY(reading.statuses->lifecycle().check(rule.status, "--status-when"));
  if ((!origin.column || origin.has_default) && !is_known(origin.fallback)) {
    return invalid_parameter(
        "status",
        fmt::format("must be one of {}, not {}. Give one with {} status=VALUE", defined,
                    excerpt(origin.fallback), origin.has_default ? "--default" : "--set"));
  }
  if (statuses_.empty() || reading.layout.is_rejects || std::ranges::any_of(statuses_, is_known))
    return {};
  std::vector<std::string> theirs;
  for (const std::string& status : statuses_) theirs.push_back(excerpt(status));
  return doubt(
      fmt::format("the column {} has {}, but the statuses here are {}. Translate each with "
                  "--status THEIRS=OURS, or give --map status= to keep them as detail",
                  excerpt(origin.name), fmt::join(theirs, ", "), defined));
}

}  // namespace orderbase::importer
