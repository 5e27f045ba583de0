#include "importer/fold/fold.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/result.h"
#include "importer/fold/details.h"
#include "importer/fold/field_cell.h"
#include "importer/mapping/read_spec.h"
#include "importer/rows/reject_format.h"
#include "importer/values/cells.h"
#include "importer/values/lists.h"
#include "importer/values/meanings.h"
#include "orders/command_json.h"
#include "orders/limits.h"
#include "orders/order_json.h"

namespace orderbase::importer {
namespace {

// A cash register stamps each item separately, so an order's rows may differ in time. Rows that are
// more than a day apart share their number by accident.
constexpr Timestamp kLongestSale = Timestamp{24} * 60 * 60 * 1000;

class OrderBuilder {
 public:
  OrderBuilder(const RowSet& row_set, const ReadSpec& spec)
      : row_set_(&row_set), spec_(&spec), mapping_(&spec.mapping) {}

  Result<CreateOrder> order() {
    TRY(find_order_cells());
    CreateOrder order;
    order.ref = TRY(FieldCell(*spec_, Field::kRef, row_set_->ref, first_line()).name());
    order.buyer = TRY(cell(Field::kBuyer).name());
    order.seller = TRY(cell(Field::kSeller).name());
    if (row_set_->swapped) std::swap(order.buyer, order.seller);
    if (!cell(Field::kType).empty()) order.type = TRY(cell(Field::kType).name());
    order.symbol = TRY(cell(Field::kSymbol).name());
    order.status = final_status(TRY(cell(Field::kStatus).status()), rows(), *spec_);
    // If the file has a date column, an empty cell is an error, because today's date would be a
    // guess.
    if (mapping_->has(Field::kCreatedAt)) order.created_at = TRY(cell(Field::kCreatedAt).time());
    if (!cell(Field::kUpdatedAt).empty()) order.updated_at = TRY(cell(Field::kUpdatedAt).time());
    TRY(add_contents(order));
    order.amount = TRY(amount(order));
    if (mapping_->ignores_sign() && order.amount.sign() < 0) order.amount = -order.amount;
    order.refunded = TRY(refunded());
    if (spec_->signs.refunds_are_negative && order.amount.sign() > 0 && order.refunded &&
        order.refunded->sign() < 0)
      order.refunded = -*order.refunded;
    TRY(located(first_line(), add_legs(order)));
    TRY(add_tags_and_hold(order));
    order.overrides = spec_->overrides;
    return order;
  }

 private:
  const Rows& rows() const { return row_set_->rows; }
  std::uint64_t first_line() const { return rows().front().line(); }
  std::string_view symbol() const { return cell(Field::kSymbol).text(); }
  const FieldCell& cell(Field field) const { return cells_[static_cast<std::size_t>(field)]; }

  Result<> find_order_cells() {
    for (const FieldInfo& info : all_fields()) {
      if (info.of_item()) break;
      if (!mapping_->has(info.field)) continue;
      cells_[static_cast<std::size_t>(info.field)] = TRY(agreed_cell(info));
    }
    return {};
  }

  // Returns the field's first filled cell. It is an error if a later row disagrees with it.
  Result<FieldCell> agreed_cell(const FieldInfo& info) const {
    const Row* first = &rows().front();
    for (const Row& row : rows()) {
      const std::string_view text = mapping_->cell(row, info.field);
      if (&row == first || text.empty() || text == mapping_->cell(*first, info.field)) continue;
      if (mapping_->cell(*first, info.field).empty()) {
        first = &row;
      } else if (!TRY(agree(cell_of(*first, info.field), cell_of(row, info.field)))) {
        return error_at(
            row.line(),
            fmt::format("{} is {}, but {} on line {} of the same order{}", info.name, excerpt(text),
                        excerpt(mapping_->cell(*first, info.field)), first->line(),
                        info.field == Field::kBuyer
                            ? ". If each buyer numbers its own, give --refs-per-buyer"
                            : ""));
      }
    }
    return cell_of(*first, info.field);
  }

  FieldCell cell_of(const Row& row, Field field) const {
    return {*spec_, field, row.cells, row.line()};
  }

  // Compares by value, so 10 equals 10.0 and "Paid" equals "paid".
  static Result<bool> agree(const FieldCell& one, const FieldCell& other) {
    if (one.field() == Field::kStatus) return TRY(one.status()) == TRY(other.status());
    const FieldType type = info_of(one.field()).type;
    if (type == FieldType::kNumber) return TRY(one.number()) == TRY(other.number());
    if (type != FieldType::kTime) return false;
    const Timestamp apart = std::abs(TRY(one.time()) - TRY(other.time()));
    return one.field() == Field::kUpdatedAt || apart <= kLongestSale;
  }

  // In a newer export, an empty cell takes away what the stored order has.
  bool is_cleared(Field field) const { return spec_->update && mapping_->has_column(field); }

  Result<> add_legs(CreateOrder& order) const {
    if (cell(Field::kLegs).empty()) {
      if (is_cleared(Field::kLegs)) order.legs.emplace();
      return {};
    }
    WrittenLegs written = TRY(legs_in(cell(Field::kLegs).text()));
    const std::string& status = order.status.value();
    if (written.keeps_settled && status != kRefundedStatus &&
        !spec_->statuses->lifecycle().settles(status)) {
      return invalid_parameter(
          "legs", fmt::format("have one that stayed settled when the order became {}. Only a JSON "
                              "Lines export has the history to restore that",
                              status));
    }
    order.legs = std::move(written.legs);
    return {};
  }

  Result<> add_tags_and_hold(CreateOrder& order) const {
    if (const FieldCell& tags = cell(Field::kTags); !tags.empty() || is_cleared(Field::kTags))
      order.tags = TRY(located(first_line(), tags_in(tags.text())));
    if (const FieldCell& hold = cell(Field::kHold); !hold.empty() || is_cleared(Field::kHold))
      order.hold = !hold.empty() && TRY(located(first_line(), read_flag(hold.text(), "hold")));
    if (const FieldCell& expiry = cell(Field::kExpiresAt); !holds_nothing(expiry.text()))
      order.expires_at = TRY(expiry.time());
    return {};
  }

  // Calls `visit` with the cells of each item, and its line.
  template <typename Visit>
  Result<> for_each_item(Visit visit) const {
    for (const Row& row : rows()) {
      if (spec_->layout.item_array.empty()) TRY(visit(row.cells, row.line()));
      for (const Cells& item : row.items) TRY(visit(item, row.line()));
    }
    return {};
  }

  // The store checks the size too, but a huge order would first push its whole batch over the
  // request limit.
  Result<> add_contents(CreateOrder& order) const {
    const DetailBuilder details(rows(), *spec_);
    order.detail = TRY(located(first_line(), details.of_order()));
    const auto check_size = [&](std::uint64_t line) -> Result<> {
      const std::size_t bytes = (order.detail ? order.detail->size() : 0) +
                                (order.items ? order.items->packed_bytes() : 0);
      if (bytes <= kMaxOrderBytes && (!order.items || order.items->size() <= kMaxItems)) return {};
      return error_at(line, fmt::format("an order is limited to {} items and {} MiB", kMaxItems,
                                        kMaxOrderBytes >> 20));
    };
    if (mapping_->has_column(Field::kItems)) {
      order.items = TRY(listed_items());
    } else if (has_item_fields()) {
      Items& items = order.items.emplace();
      TRY(for_each_item([&](const Cells& cells, std::uint64_t line) -> Result<> {
        TRY(add_item(items, cells, line, TRY(located(line, details.of_item(cells)))));
        return check_size(line);
      }));
    }
    return check_size(first_line());
  }

  bool has_item_fields() const {
    return !spec_->layout.item_array.empty() ||
           std::ranges::any_of(all_fields(), [&](const FieldInfo& info) {
             return info.of_item() && mapping_->has(info.field);
           });
  }

  Result<Items> listed_items() const {
    if (cell(Field::kItems).empty()) return Items();
    Result<Items> items = parse_items(cell(Field::kItems).text());
    if (items) return items;
    return error_at(first_line(), fmt::format("the items cannot be read: {}. To keep them as text, "
                                              "give --map items=",
                                              items.error().message));
  }

  Result<> add_item(Items& items, const Cells& cells, std::uint64_t line,
                    std::string_view detail) const {
    const auto at = [&](Field field) { return FieldCell(*spec_, field, cells, line); };
    Item item{.detail = detail};
    if (const FieldCell sku = at(Field::kItemSku); !sku.empty()) item.sku = sku.text();
    if (const FieldCell name = at(Field::kItemName); !name.empty()) item.name = name.text();
    if (const FieldCell count = at(Field::kItemQuantity); !count.empty())
      item.quantity = TRY(count.number());
    if (const FieldCell price = at(Field::kItemPrice); !price.empty())
      item.price = TRY(price.number());
    if (item.sku || item.name || item.quantity || item.price || !detail.empty())
      items.push_back(item);
    return {};
  }

  Result<Decimal> amount(const CreateOrder& order) const {
    if (!cell(Field::kDebit).empty()) {
      const Decimal debit = TRY(cell(Field::kDebit).money(symbol()));
      const FieldCell& credit = cell(Field::kAmount);
      return (credit.empty() ? Decimal() : TRY(credit.money(symbol()))) +
             (debit.sign() > 0 ? -debit : debit);
    }
    if (mapping_->has(Field::kAmount)) return cell(Field::kAmount).money(symbol());
    if (!order.items || order.items->empty()) {
      return error_at(first_line(), "this order has no items to add up, and no amount");
    }
    if (mapping_->has_column(Field::kItems)) return sum_of_listed(*order.items);
    Decimal sum;
    TRY(for_each_item([&](const Cells& cells, std::uint64_t line) -> Result<> {
      const auto at = [&](Field field) { return FieldCell(*spec_, field, cells, line); };
      if (mapping_->has(Field::kItemTotal)) {
        sum += TRY(at(Field::kItemTotal).money(symbol()));
      } else {
        const Decimal quantity = TRY(at(Field::kItemQuantity).number());
        sum += quantity * TRY(at(Field::kItemPrice).money(symbol()));
      }
      return {};
    }));
    return checked_sum(sum);
  }

  Result<Decimal> sum_of_listed(const Items& items) const {
    Decimal sum;
    for (const Item& item : items) {
      if (!item.quantity || !item.price) {
        return error_at(first_line(), "without an amount, each item needs a quantity and a price");
      }
      sum += *item.quantity * *item.price;
    }
    return checked_sum(sum);
  }

  Result<std::optional<Decimal>> refunded() const {
    if (!cell(Field::kRefunded).empty()) return TRY(cell(Field::kRefunded).money(symbol()));
    if (mapping_->has(Field::kRefunded) || !mapping_->has(Field::kItemRefunded))
      return std::nullopt;
    Decimal sum;
    TRY(for_each_item([&](const Cells& cells, std::uint64_t line) -> Result<> {
      const FieldCell part(*spec_, Field::kItemRefunded, cells, line);
      if (!part.empty()) sum += TRY(part.money(symbol()));
      return {};
    }));
    return TRY(checked_sum(sum));
  }

  Result<Decimal> checked_sum(Decimal sum) const {
    if (!sum.within_limits()) sum = sum.normalized();
    if (sum.within_limits()) return sum;
    return error_at(first_line(), "the sum of the items has too many digits for an amount");
  }

  const RowSet* row_set_;
  const ReadSpec* spec_;
  const Mapping* mapping_;
  std::array<FieldCell, kFieldCount> cells_{};  // the order's own; an item's fields stay empty
};

}  // namespace

Result<Command> fold(const RowSet& row_set, const ReadSpec& spec, Timestamp job_start) {
  if (spec.layout.is_export) {
    const Row& row = row_set.rows.front();
    return Command(RestoreOrder{TRY(located(row.line(), parse_exported(row.text)))});
  }
  Result<CreateOrder> order = OrderBuilder(row_set, spec).order();
  if (!order) return std::move(order.error());
  if (!spec.update) return Result<Command>(tl::in_place, *std::move(order));
  if (row_set.ref_is_made_up) {
    return error_at(row_set.rows.front().line(), "ref is empty, and --update needs it");
  }
  order->on_conflict = OnConflict::kUpdate;
  if (!order->updated_at) {
    order->updated_at =
        std::max(time_of_update(row_set, spec, job_start), order->created_at.value_or(0));
  }
  return Command(*std::move(order));
}

Timestamp time_of_update(const RowSet& row_set, const ReadSpec& spec, Timestamp job_start) {
  return RejectContext::parse(row_set.rows.front().context)
      .as_of.value_or(job_start + static_cast<Timestamp>(spec.file_index));
}

}  // namespace orderbase::importer
