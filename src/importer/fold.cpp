#include "importer/fold.h"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/format.h>

#include "base/text.h"
#include "json/writer.h"
#include "orders/limits.h"

namespace orderbase::importer {
namespace {

// A field's text, and where it was found.
struct Cell {
  Field field;
  std::string_view text;
  std::uint64_t line = 0;

  std::string_view name() const { return info_of(field).name; }

  template <typename T>
  Result<T> located(Result<T> value) const {
    if (!value) return error_at(line, value.error().message);
    return value;
  }
};

Result<Cell> required(Cell cell) {
  if (!cell.text.empty()) return cell;
  return error_at(
      cell.line, fmt::format("{0} is empty; fill it in, or give --default {0}=VALUE", cell.name()));
}

std::optional<std::string_view> if_filled(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

// Builds a `detail` object of the cells that are not empty.
class Detail {
 public:
  void add(std::string_view name, std::string_view text) {
    if (text.empty()) return;
    json_ += json_.empty() ? '{' : ',';
    json::Writer(json_).escaped_key(name).string(text);
  }

  std::string finish() && { return json_.empty() ? "" : std::move(json_) + '}'; }

 private:
  std::string json_;
};

class Fold {
 public:
  Fold(const Rows& rows, const Reading& reading)
      : rows_(&rows), reading_(&reading), mapping_(&reading.mapping) {}

  Result<CreateOrder> order(std::string_view ref) {
    TRY(find_order_cells());
    CreateOrder order;
    order.ref = TRY(name({Field::kRef, ref, rows_->front().line}));
    order.buyer = TRY(name(cell(Field::kBuyer)));
    order.seller = TRY(name(cell(Field::kSeller)));
    if (!cell(Field::kType).text.empty()) order.type = TRY(name(cell(Field::kType)));
    order.symbol = TRY(name(cell(Field::kSymbol)));
    order.amount = TRY(amount());
    order.status = reading_->status_named(TRY(name(cell(Field::kStatus))));
    order.refunded = TRY(refunded());
    order.created_at = TRY(created_at());
    order.updated_at = TRY(time(cell(Field::kUpdatedAt)));
    order.detail = sort_other_columns();
    order.items = TRY(items(order.detail->size()));
    return order;
  }

 private:
  Result<> find_order_cells() {
    for (const FieldInfo& info : all_fields()) {
      if (!info.of_item()) cells_[static_cast<std::size_t>(info.field)] = TRY(agreed_cell(info));
    }
    return {};
  }

  // The first that is filled. Only times may differ, as when a till stamps each item.
  Result<Cell> agreed_cell(const FieldInfo& info) const {
    Cell first{info.field, {}, rows_->front().line};
    for (const Record& row : *rows_) {
      const std::string_view text = mapping_->cell(row, info.field);
      if (text.empty() || text == first.text) continue;
      if (first.text.empty()) {
        first = {info.field, text, row.line};
      } else if (info.kind != Kind::kTime && !means_the_same(first, text)) {
        return error_at(row.line,
                        fmt::format("{} is {}, but {} on line {} of the same order", info.name,
                                    excerpt(text), excerpt(first.text), first.line));
      }
    }
    if (first.text.empty()) first.text = mapping_->source(info.field).fallback;
    return first;
  }

  // 10 is 10.0, and Paid is paid.
  bool means_the_same(const Cell& cell, std::string_view text) const {
    if (cell.field == Field::kStatus) {
      return reading_->status_named(cell.text) == reading_->status_named(text);
    }
    if (info_of(cell.field).kind != Kind::kNumber) return false;
    const Result<Decimal> one = read_number(cell.text, reading_->notation, cell.name());
    const Result<Decimal> other = read_number(text, reading_->notation, cell.name());
    return one && other && *one == *other;
  }

  // Returns the order's detail, and leaves the other columns to its items.
  std::string sort_other_columns() {
    Detail detail;
    for (const std::size_t column : mapping_->other_columns()) {
      const std::string& first = rows_->front().cells[column];
      const bool is_shared = std::ranges::all_of(*rows_, [&](const Record& row) {
        return row.cells[column] == first || (row.cells[column].empty() && is_continuation(row));
      });
      if (is_shared) {
        detail.add(mapping_->column_names()[column], first);
      } else {
        item_columns_.push_back(column);
      }
    }
    return std::move(detail).finish();
  }

  // Whether the row leaves it to the first row to describe the order.
  bool is_continuation(const Record& row) const {
    return std::ranges::any_of(all_fields(), [&](const FieldInfo& info) {
      return !info.of_item() && mapping_->cell(row, info.field).empty() &&
             !mapping_->cell(rows_->front(), info.field).empty();
    });
  }

  Result<Decimal> amount() const {
    if (mapping_->has(Field::kAmount)) return required_number(cell(Field::kAmount));
    Decimal sum;
    for (const Record& row : *rows_) sum += TRY(item_total(row));
    return checked_sum(sum);
  }

  Result<std::optional<Decimal>> refunded() const {
    if (mapping_->has(Field::kRefunded) || !mapping_->has(Field::kItemRefunded)) {
      return number(cell(Field::kRefunded));
    }
    Decimal sum;
    for (const Record& row : *rows_) {
      sum += TRY(number(cell(row, Field::kItemRefunded))).value_or(Decimal());
    }
    return TRY(checked_sum(sum));
  }

  Result<Decimal> checked_sum(Decimal sum) const {
    if (!sum.within_limits()) sum = sum.normalized();
    if (sum.within_limits()) return sum;
    return error_at(rows_->front().line, "the sum of the items has too many digits for an amount");
  }

  Result<Decimal> item_total(const Record& row) const {
    if (mapping_->has(Field::kItemTotal)) return required_number(cell(row, Field::kItemTotal));
    const Decimal quantity = TRY(required_number(cell(row, Field::kItemQuantity)));
    return quantity * TRY(required_number(cell(row, Field::kItemPrice)));
  }

  // A store checks the size too, but a huge order would put its whole batch over the limit.
  Result<Items> items(std::size_t detail_bytes) const {
    Items items;
    for (const Record& row : *rows_) {
      const std::string detail = TRY(item_detail(row));
      Item item{.sku = if_filled(mapping_->value(row, Field::kItemSku)),
                .name = if_filled(mapping_->value(row, Field::kItemName)),
                .detail = detail};
      item.quantity = TRY(number(cell(row, Field::kItemQuantity)));
      item.price = TRY(number(cell(row, Field::kItemPrice)));
      if (item.sku || item.name || item.quantity || item.price || !detail.empty()) {
        items.push_back(item);
      }
      if (items.size() > kMaxItems || detail_bytes + items.packed_bytes() > kMaxOrderBytes) {
        return error_at(row.line, fmt::format("an order is limited to {} items and {} MiB",
                                              kMaxItems, kMaxOrderBytes >> 20));
      }
    }
    return items;
  }

  // Also keeps what an item has no field for: its total, its refund, and a time that is not the
  // order's.
  Result<std::string> item_detail(const Record& row) const {
    std::vector<std::size_t> columns = item_columns_;
    for (const Field field :
         {Field::kCreatedAt, Field::kUpdatedAt, Field::kItemTotal, Field::kItemRefunded}) {
      const std::optional<std::size_t> column = mapping_->source(field).column;
      if (!column || row.cells[*column] == cell(field).text) continue;
      if (info_of(field).kind == Kind::kTime) TRY(time({field, row.cells[*column], row.line}));
      if (std::ranges::find(columns, *column) == columns.end()) columns.push_back(*column);
    }
    Detail detail;
    for (const std::size_t column : columns) {
      detail.add(mapping_->column_names()[column], row.cells[column]);
    }
    return std::move(detail).finish();
  }

  // In a file with dates, today's would be a guess.
  Result<std::optional<Timestamp>> created_at() const {
    if (!mapping_->has(Field::kCreatedAt)) return std::nullopt;
    return time(TRY(required(cell(Field::kCreatedAt))));
  }

  static Result<std::string> name(const Cell& cell) {
    TRY(required(cell));
    TRY(cell.located(check_name(cell.text, cell.name())));
    if (info_of(cell.field).kind != Kind::kIdentifier) return std::string(cell.text);
    return cell.located(read_identifier(cell.text, cell.name()));
  }

  Result<Decimal> required_number(const Cell& cell) const {
    TRY(required(cell));
    return cell.located(read_number(cell.text, reading_->notation, cell.name()));
  }

  Result<std::optional<Decimal>> number(const Cell& cell) const {
    if (cell.text.empty()) return std::nullopt;
    return TRY(required_number(cell));
  }

  Result<std::optional<Timestamp>> time(const Cell& cell) const {
    if (cell.text.empty()) return std::nullopt;
    return TRY(cell.located(read_time(cell.text, reading_->notation, cell.name())));
  }

  const Cell& cell(Field field) const { return cells_[static_cast<std::size_t>(field)]; }
  Cell cell(const Record& row, Field field) const {
    return {field, mapping_->value(row, field), row.line};
  }

  const Rows* rows_;
  const Reading* reading_;
  const Mapping* mapping_;
  std::array<Cell, kFieldCount> cells_{};  // the order's own; an item's fields stay empty
  std::vector<std::size_t> item_columns_;
};

}  // namespace

std::string Reading::status_named(std::string_view text) const {
  const std::string lower = lower_case(text);
  const auto is_defined = [&](std::string_view status) {
    return lifecycle.check(status, "status").has_value();
  };
  return lower != text && is_defined(lower) && !is_defined(text) ? lower : std::string(text);
}

Result<CreateOrder> fold_rows(const Rows& rows, std::string_view ref, const Reading& reading) {
  return Fold(rows, reading).order(ref);
}

}  // namespace orderbase::importer
