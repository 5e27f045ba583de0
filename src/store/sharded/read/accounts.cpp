// There is no table of accounts, which every first order of a party would have to write. A shard's
// accounts are found by scanning its ledger and its holds in pages. A party whose rows all lie in
// the page is summed from them. The party at the page's end is summed from its summaries, and the
// next page starts after it, so a large party costs no more than its balances do.

#include <algorithm>
#include <deque>
#include <map>

#include "store/sharded/read/reads.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

// The fewest and the most rows in a page of one shard, and the most in those of all shards.
constexpr std::size_t kMinAccountRows = 16;
constexpr std::size_t kMaxAccountRows = 2048;
constexpr std::size_t kMaxAccountRowsInAll = 65'536;

// One shard's accounts that match the query, in order.
class ShardAccounts {
 public:
  ShardAccounts(const Shards& shards, Shard shard, const AccountQuery& query)
      : shards_(&shards),
        shard_(shard),
        query_(&query),
        from_(Bound{{std::max(query.prefix, query.after ? query.after->party : "")}}),
        max_rows_(std::min(kMaxAccountRows, kMaxAccountRowsInAll / shards.size())),
        rows_(std::clamp(2 * (query.limit / shards.size()), kMinAccountRows, max_rows_)) {}

  // Returns null at the end.
  Account* next() {
    while (ready_.empty() && from_) read_page();
    return ready_.empty() ? nullptr : &ready_.front();
  }

  void pop() { ready_.pop_front(); }

 private:
  struct Page {
    std::map<std::string, std::vector<Balance>> by_party;
    std::optional<std::string> last_party;  // empty at the end of the shard
  };

  struct Totals {
    GroupTotals sums;
    GroupTotals held;
  };

  void read_page() {
    Page page = shards_->read(shard_, ReadMode::kSnapshot,
                              [this](Session& session) { return sum_page(session); });
    for (auto& [party, balances] : page.by_party) {
      for (Balance& balance : balances) {
        if (is_wanted(party, balance.symbol)) ready_.push_back({party, std::move(balance)});
      }
    }
    from_.reset();
    if (page.last_party) from_ = excluding({*page.last_party});
    rows_ = std::min(2 * rows_, max_rows_);
  }

  Page sum_page(Session& session) const {
    // UTF-8 never contains 0xff, so this bound is above every name with the prefix.
    const Range range{.from = *from_, .to = excluding({query_->prefix + '\xff'})};
    std::vector<Query> scans{Scan{&kLedger, range, rows_}};
    if (!query_->before) scans.emplace_back(Scan{&kHolds, range, rows_});
    const std::vector<Rows> found = session.read_all(scans);
    Page page;
    for (const Rows& rows : found) {
      if (rows.size() < rows_) continue;
      const std::string& last = text_in(rows.back().front());
      page.last_party = std::min(page.last_party.value_or(last), last);
    }
    for (auto& [party, totals] : totals_of(found)) {
      if (page.last_party && party >= *page.last_party) break;
      page.by_party[party] = balances_from(std::move(totals.sums), std::move(totals.held));
    }
    if (page.last_party)
      page.by_party[*page.last_party] = read_balances(session, *page.last_party, query_->before);
    return page;
  }

  // Takes the rows of the ledger, and then those of the holds if they were read.
  std::map<std::string, Totals> totals_of(const std::vector<Rows>& found) const {
    std::map<std::string, Totals> by_party;
    for (const Row& row : found.front()) {
      const auto at = static_cast<Timestamp>(number_in(row[LedgerCell::kAt]));
      if (query_->before && at >= *query_->before) continue;
      by_party[text_in(row[LedgerCell::kParty])].sums[kLedgerIndex.group_of(row)] +=
          kLedgerIndex.value_of(row);
    }
    if (found.size() == 1) return by_party;
    for (const Row& row : found.back()) {
      by_party[text_in(row[HoldCell::kParty])].held[kHoldIndex.group_of(row)] +=
          kHoldIndex.value_of(row);
    }
    return by_party;
  }

  bool is_wanted(const std::string& party, const std::string& symbol) const {
    const std::optional<AccountKey>& after = query_->after;
    return is_any_of(query_->symbols, symbol) &&
           (!after || party != after->party || symbol > after->symbol);
  }

  const Shards* shards_;
  Shard shard_;
  const AccountQuery* query_;
  std::optional<Bound> from_;  // empty once the last page has been read
  std::size_t max_rows_;
  std::size_t rows_;
  std::deque<Account> ready_;
};

}  // namespace

AccountPage read_accounts(const Shards& shards, const AccountQuery& query) {
  // By the party of their next account. A party is in one shard only, unless a row is damaged.
  std::multimap<std::string, ShardAccounts> sources;
  for (Shard shard = 0; shard < shards.size(); ++shard) {
    ShardAccounts source(shards, shard, query);
    if (const Account* first = source.next()) {
      std::string party = first->party;
      sources.emplace(std::move(party), std::move(source));
    }
  }
  AccountPage page;
  while (!sources.empty() && page.accounts.size() < query.limit) {
    auto source = sources.extract(sources.begin());
    page.accounts.push_back(std::move(*source.mapped().next()));
    source.mapped().pop();
    if (const Account* next = source.mapped().next()) {
      source.key() = next->party;
      sources.insert(std::move(source));
    }
  }
  page.has_more = !sources.empty();
  return page;
}

}  // namespace orderbase::sharded
