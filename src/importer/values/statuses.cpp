#include "importer/values/statuses.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/values/cells.h"

namespace orderbase::importer {
namespace {

// "Processing", "closed" and "open" are left out, because shops disagree on whether they mean paid.
constexpr auto kSynonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"pending", "unpaid pending_payment awaiting_payment 待付款 待支付 未付款 未支付 等待买家付款"},
    {"paid",
     "partially_refunded captured 已付款 已支付 支付成功 待发货 买家已付款 "
     "买家已付款，等待卖家发货"},
    {"shipped", "dispatched 已发货 待收货 卖家已发货 等待确认收货 卖家已发货，等待买家确认"},
    {"delivered", "已签收 已收货 已送达"},
    {"completed", "complete succeeded success successful filled 已完成 交易成功 交易完成"},
    {"cancelled", "canceled voided void 已取消 交易关闭"},
    {"refunded", "fully_refunded 已全额退款"},
});

}  // namespace

Result<Statuses> Statuses::define(Lifecycle lifecycle, const Translations& given) {
  std::vector<std::string> defined = lifecycle.names();
  Statuses statuses;
  statuses.lifecycle_ = std::move(lifecycle);
  for (const auto& [theirs, ours] : given) {
    if (std::ranges::find(defined, ours) == defined.end()) {
      return invalid_parameter("--status", fmt::format("must translate into one of {}, not {}",
                                                       fmt::join(defined, ", "), excerpt(ours)));
    }
    statuses.exact_.emplace(theirs, ours);
    statuses.in_lower_case_.emplace(lower_case(theirs), ours);
  }
  for (const std::string& status : defined) {
    const auto entry = statuses.in_lower_case_.emplace(lower_case(status), status).first;
    const bool is_translated = std::ranges::any_of(
        given, [&key = entry->first](const auto& pair) { return lower_case(pair.first) == key; });
    if (!is_translated) statuses.exact_.emplace(status, status);
  }
  statuses.defined_ = std::move(defined);
  return statuses;
}

std::optional<std::string_view> Statuses::find(std::string_view theirs) const {
  if (const auto found = exact_.find(theirs); found != exact_.end()) return found->second;
  std::string word = lower_case(theirs);
  if (const auto found = in_lower_case_.find(word); found != in_lower_case_.end()) {
    return found->second;
  }
  std::ranges::replace_if(
      word, [](char c) { return c == ' ' || c == '-'; }, '_');
  for (const auto& [ours, synonyms] : kSynonyms) {
    if (is_among(word, synonyms) && std::ranges::count(defined_, ours) > 0) return ours;
  }
  return std::nullopt;
}

Result<std::string_view> Statuses::translate(std::string_view theirs) const {
  if (const std::optional<std::string_view> ours = find(theirs)) return *ours;
  return bad_value("status", theirs,
                   fmt::format("is not one of {}. Translate it with --status THEIRS=OURS",
                               fmt::join(defined_, ", ")));
}

}  // namespace orderbase::importer
