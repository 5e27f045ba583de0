#include "store/sharded/tables/repair_notice.h"

#include <fmt/core.h>

#include "base/identity.h"
#include "base/log.h"
#include "base/threads.h"
#include "store/sharded/engine/rows.h"
#include "store/sharded/tables/shards.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

const Key kNoticeKey{"needs_repair"};

std::string notice_in(Session& session) {
  const Rows rows = session.read(Lookup{&kRelay, {kNoticeKey}});
  return rows.empty() ? "" : text_in(rows.front()[1]);
}

}  // namespace

Result<> RepairNotice::check() const {
  if (!is_set_) return {};
  return Error{ErrorCode::kUnavailable,
               "a database has lost changes, as after a restore, so accounts and sellers' lists "
               "may be wrong until `orderbase verify --repair` has run"};
}

std::string RepairNotice::read(const Shards& shards) {
  const std::scoped_lock lock(mutex_);
  std::string text = shards.read(0, ReadMode::kLatest, notice_in);
  remember(text);
  return text;
}

void RepairNotice::set(const Shards& shards, const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  const std::string text = fmt::format("{}\t{:x}", reason, random_number());
  remember(text);
  shards.write(0, [&text](Transaction& transaction) {
    transaction.put(kRelay, joined(kNoticeKey, {text}));
    transaction.commit();
  });
}

bool RepairNotice::remove(const Shards& shards, const std::string& text) {
  const std::scoped_lock lock(mutex_);
  const std::string left = shards.write(0, [&text](Transaction& transaction) {
    if (std::string stored = notice_in(transaction); stored != text) return stored;
    transaction.erase(kRelay, kNoticeKey);
    transaction.commit();
    return std::string();
  });
  remember(left);
  return left.empty();
}

std::jthread RepairNotice::watch(const Shards& shards) {
  return std::jthread([this, &shards](const std::stop_token& stop) {
    while (pause_for(std::chrono::milliseconds(500), stop))
      static_cast<void>(guarded<std::string>([&] { return read(shards); }));
  });
}

void RepairNotice::remember(const std::string& text) {
  if (is_set_.exchange(!text.empty()) || text.empty()) return;
  std::string_view fields = text;
  log_error(fmt::format(
      "{}. Accounts, sellers' lists and guarded debits are refused until `orderbase verify "
      "--repair` has run",
      take_field(fields)));
}

}  // namespace orderbase::sharded
