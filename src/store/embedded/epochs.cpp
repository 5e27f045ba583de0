#include "store/embedded/epochs.h"

#include <algorithm>

#include "base/random.h"
#include "store/embedded/identity.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded {
namespace {

// A cursor that was last used this many starts ago has expired.
constexpr std::size_t kMaxEpochs = 10'000;

}  // namespace

Epochs::Epochs(kv::Database& db, Position log_end) {
  const std::string stored = read_state(db, kEpochsKey);
  for (ByteReader in(stored); !in.at_end();) epochs_.push_back({in.fixed(), in.fixed()});
  if (epochs_.size() == kMaxEpochs) epochs_.erase(epochs_.begin());
  epochs_.push_back({random_number(), log_end});

  std::string bytes;
  ByteWriter out(bytes);
  for (const Epoch& epoch : epochs_) {
    out.fixed(epoch.number);
    out.fixed(epoch.start);
  }
  write_state(db, kEpochsKey, bytes);
}

bool Epochs::includes(std::uint64_t number, Position position, Position log_end) const {
  const auto epoch = std::find_if(epochs_.rbegin(), epochs_.rend(),
                                  [number](const Epoch& each) { return each.number == number; });
  if (epoch == epochs_.rend()) return false;
  return position <= (epoch == epochs_.rbegin() ? log_end : std::prev(epoch)->start);
}

}  // namespace orderbase::embedded
