#include "cluster/peers.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/threads.h"
#include "cluster/retries.h"
#include "kv/reopenable.h"
#include "replication/replica.h"
#include "store/embedded/backup/backup.h"

namespace orderbase::cluster {
namespace {

using replication::LogState;
using replication::Member;

// Much longer than a lease, because giving up loses all that has been copied.
constexpr std::chrono::seconds kPeerSilence(10);

bool can_serve_a_copy(const Member& member) {
  return member.is_ready && !member.url.empty();
}

// Returns when the member has left or fallen silent, and on a stop.
void watch_member(replication::SharedLog& log, Member member, const std::stop_token& stop) {
  while (pause_for(kPeerSilence, stop)) {
    const Result<LogState> state = log.inspect();
    if (!state) continue;
    const auto latest = std::ranges::find(state->members, member.id, &Member::id);
    if (latest == state->members.end() || latest->beat == member.beat) return;
    member = *latest;
  }
}

}  // namespace

Result<std::vector<Member>> find_running_peers(replication::SharedLog& log,
                                               const std::stop_token& stop) {
  constexpr replication::Timing kTiming;
  const LogState before = TRY(log.inspect());
  std::vector<Member> running;
  if (std::ranges::none_of(before.members, can_serve_a_copy)) return running;
  for (auto left = kTiming.lease / kTiming.heartbeat; left > 0 && running.empty(); --left) {
    if (!pause_for(kTiming.heartbeat, stop)) return server_is_stopping();
    running = TRY(log.inspect()).members;
    std::erase_if(running, [&before](const Member& one) {
      return !can_serve_a_copy(one) || std::ranges::count(before.members, one) > 0;
    });
  }
  std::ranges::sort(running, {}, &Member::claims_lead);
  return running;
}

Result<> copy_from_member(replication::SharedLog& log, std::uint64_t log_id, const Member& peer,
                          const client::Credentials& credentials, const embedded::Options& store,
                          const std::stop_token& stop) {
  std::stop_source has_gone;
  const kv::EitherStop either(stop, has_gone.get_token());
  const std::jthread watcher([&](const std::stop_token& done) {
    watch_member(log, peer, done);
    has_gone.request_stop();
  });
  client::Client source(TRY(net::Address::parse_url(peer.url, "its URL")), credentials);
  source.stop_on(either.token());
  Result<> copied = embedded::backup::copy_from_peer(source, log_id, store, {either.token()});
  if (copied || !has_gone.stop_requested()) return copied;
  return Error{ErrorCode::kUnavailable, "it has stopped announcing itself"};
}

}  // namespace orderbase::cluster
