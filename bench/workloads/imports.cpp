#include <algorithm>
#include <thread>

#include "data/order_files.h"
#include "system/process.h"
#include "workloads/measures.h"

namespace orderbase::bench {
namespace {

using namespace std::chrono_literals;

// These series numbers must differ from those of the other workloads.
enum ImportSeries : std::uint8_t { kLive = 5, kWide, kTenfold };

struct ImportRun {
  double rate = 0;
  std::uint64_t peak_memory = 0;
  std::vector<Seconds> read_latencies;
};

// With the caller's pauses this makes about 2,000 reads a second, which leaves the processors free.
Result<> read_batch(const WorkloadContext& context, const Connections& connection, ImportRun& run) {
  constexpr std::size_t kReads = 10;
  std::deque<Request> requests;
  while (requests.size() < kReads) {
    const std::uint64_t position = run.read_latencies.size() + requests.size();
    requests.push_back(context.backend.prepare(mixed_read(context.checker.stored_ids(), position)));
  }
  std::ranges::copy(TRY(drive(connection, requests, {})).latencies,
                    std::back_inserter(run.read_latencies));
  return {};
}

Result<ImportRun> run_import(const WorkloadContext& context, ImportSeries series, FileShape shape,
                             bool with_reads) {
  const ScratchFolder folder = TRY(ScratchFolder::create_in(context.scratch));
  TRY(write_order_files(folder.path() / kImportFolder, Orders(series, Orders::kDefaultShare),
                        shape));
  Connections connection;
  connection.push_back(TRY(context.backend.connect()));

  ImportRun run;
  const auto started = std::chrono::steady_clock::now();
  const std::unique_ptr<Process> importer = TRY(context.backend.start_import(folder.path()));
  while (importer->is_running()) {
    run.peak_memory = importer->peak_memory().value_or(run.peak_memory);
    if (with_reads) TRY(read_batch(context, connection, run));
    std::this_thread::sleep_for(4ms);
  }
  run.rate = static_cast<double>(shape.orders) /
             Seconds(std::chrono::steady_clock::now() - started).count();
  TRY(check_import(*importer, shape.orders));
  return run;
}

}  // namespace

Result<Measurement> live_import(const WorkloadContext& context) {
  ImportRun run = TRY(run_import(context, kLive, {context.checker.stored_ids().size()}, true));
  if (run.read_latencies.empty()) return Measurement{run.rate};
  return Measurement{
      run.rate, Timing{percentile(run.read_latencies, 50), percentile(run.read_latencies, 99), 1}};
}

Result<Measurement> wide_import(const WorkloadContext& context) {
  const FileShape shape{
      .orders = context.checker.stored_ids().size() / 5, .files = 100, .row_bytes = 1'000};
  return Measurement{TRY(run_import(context, kWide, shape, false)).rate};
}

Result<Measurement> import_memory(const WorkloadContext& context) {
  const FileShape shape{.orders = 10 * context.checker.stored_ids().size()};
  return Measurement{
      static_cast<double>(TRY(run_import(context, kTenfold, shape, false)).peak_memory)};
}

}  // namespace orderbase::bench
