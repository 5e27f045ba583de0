#include <memory>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "replicas/turns.h"
#include "replicas/works.h"

namespace orderbase::bench {
namespace {

constexpr double kTargetShare = 0.7;

// A loaded backend. It cannot move, because the checker refers to the model.
struct Subject {
  Result<> load(const ReplicaContext& context, std::unique_ptr<Backend> started) {
    backend = std::move(started);
    checker.emplace(TRY(load_stored(context, *backend, model)));
    return {};
  }

  std::unique_ptr<Backend> backend;
  Model model;
  std::optional<Checker> checker;
};

// A store without a log, the same with one, and perhaps the peer.
class ShareRun {
 public:
  ShareRun(const ReplicaContext& context, Backoffice backoffice)
      : context_(context), backoffice_(backoffice), log_(context.database.new_log()) {}

  Result<> start() {
    plain_server_.emplace(TRY(StoreServer::start(context_.scratch, "", backoffice_)));
    TRY(load_server(plain_, *plain_server_, {}));
    logged_server_.emplace(TRY(StoreServer::start(context_.scratch, log_, backoffice_)));
    TRY(load_server(logged_, *logged_server_, {context_.database.process.get()}));
    if (!context_.peer.is_wanted || !context_.peer.by_load.empty()) return {};
    peer_folder_.emplace(TRY(ScratchFolder::create_in(context_.scratch)));
    return peer_.load(context_, TRY(start_mariadb(peer_folder_->path(), Commits::kSynced)));
  }

  Result<TableLine> measure(const Load& load) {
    Turns turns(context_.duration);
    turns.add(*plain_.backend, *plain_.checker, load);
    turns.add(*logged_.backend, *logged_.checker, load);
    if (peer_.backend) turns.add(*peer_.backend, *peer_.checker, with_fewer_connections(load));
    TRY(turns.warm_up());

    const replication::EntryHead before = TRY(last_entry_of(log_));
    const std::uint64_t orders_before = logged_.model.size();
    const std::vector<Measurement> rates = TRY(turns.measure());
    const replication::EntryHead after = TRY(last_entry_of(log_));
    if (after.position == before.position) return failure("the orders did not go through the log");
    const auto each_order = [&](std::uint64_t amount) {
      return static_cast<double>(amount) /
             static_cast<double>(logged_.model.size() - orders_before);
    };

    if (peer_.backend) context_.peer.by_load[load.title] = rates[2].value;
    const auto peer = context_.peer.by_load.find(load.title);
    const bool has_peer = peer != context_.peer.by_load.end();
    const double rate = rates[1].value;
    const double share = rate / rates[0].value;
    return TableLine{
        std::string(load.title),
        std::string(context_.database.title),
        label_of(backoffice_),
        rate_cell(rates[0].value),
        rate_cell(rate),
        fmt::format("{:.0f}%", 100 * share),
        target_cell(fmt::format("{:.0f}%", 100 * kTargetShare), share >= kTargetShare),
        has_peer ? rate_cell(peer->second) : "",
        has_peer ? ratio_cell(rate / peer->second) : "",
        latency_cell(rates[1]),
        rate_cell(rate * each_order(after.position - before.position)),
        format_value(each_order(after.total_bytes - before.total_bytes), Unit::kBytes)};
  }

 private:
  // The peer's writers queue for locks, so it is tried at every number up to the stores'.
  static Load with_fewer_connections(Load load) {
    std::vector<std::size_t>& counts = load.connection_counts;
    while (counts.front() > 1) counts.insert(counts.begin(), counts.front() / 2);
    return load;
  }

  Result<> load_server(Subject& subject, const StoreServer& server,
                       std::vector<const Process*> processes) const {
    processes.push_back(&server.process());
    return subject.load(context_, std::make_unique<ServerBackend>(
                                      server, ServerBackend::Options{.processes = processes}));
  }

  const ReplicaContext& context_;
  Backoffice backoffice_;
  std::string log_;
  std::optional<StoreServer> plain_server_;
  std::optional<StoreServer> logged_server_;
  std::optional<ScratchFolder> peer_folder_;
  Subject plain_;
  Subject logged_;
  Subject peer_;
};

}  // namespace

Result<Table> write_share(const ReplicaContext& context) {
  Table table{{"Work", "Log", "Back office", "Without a log", "With the log", "Share", "Target",
               "MariaDB directly", "Lead", "p50 / p99 (connections)", "Appends", "Log an order"}};
  for (const Backoffice backoffice : {Backoffice::kOff, Backoffice::kOn}) {
    ShareRun run(context, backoffice);
    TRY(run.start());
    table.push_back(TRY(run.measure(single_create_load(1))));
    table.push_back(TRY(run.measure(batch_load(2))));
  }
  return table;
}

}  // namespace orderbase::bench
