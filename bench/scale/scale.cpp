#include "scale/scale.h"

#include <algorithm>

#include <fcntl.h>
#include <fmt/format.h>

#include "backends/servers.h"
#include "data/order_files.h"
#include "measure/report.h"
#include "scale/timed_reads.h"
#include "system/host.h"

namespace orderbase::bench {
namespace {

namespace fs = std::filesystem;

// This includes room for a compaction, and for the tables that verify derives.
constexpr std::uint64_t kDiskBytesPerOrder = 330;

template <typename Work>
Result<Seconds> timed(const Work& work) {
  const auto started = std::chrono::steady_clock::now();
  TRY(work());
  return Seconds(std::chrono::steady_clock::now() - started);
}

class ReportColumn {
 public:
  void add(std::string_view title, std::string value) {
    fmt::print(stderr, "  {}: {}\n", title, value);
    rows.emplace_back(title, std::move(value));
  }

  void add(std::string_view title, double value, Unit unit) {
    add(title, format_value(value, unit));
  }
  void add(std::string_view title, Seconds time) { add(title, time.count(), Unit::kSeconds); }

  void add(std::string_view state, const std::vector<ReadTimes>& all) {
    for (const auto& [title, latencies] : all) {
      auto at = [times = latencies](double percent) mutable {
        return percentile(times, percent).count() * 1e3;
      };
      add(fmt::format("{}, {}", title, state),
          fmt::format("{:.2f} / {:.2f} / {:.2f}", at(50), at(99), at(99.9)));
    }
  }

  std::vector<std::pair<std::string, std::string>> rows;
};

class ScaleRun {
 public:
  ScaleRun(fs::path folder, std::uint64_t orders)
      : folder_(std::move(folder)), orders_(orders), dataset_(orders + orders / kImportedShare) {}

  Result<ReportColumn> measure_at(std::uint64_t size) {
    fmt::print(stderr, "Growing to {} orders\n", fmt::group_digits(size));
    if (!server_.process) TRY(start());
    ReportColumn column;
    TRY(measure_writes(size, column));
    TRY(measure_reads(column));
    column.add("`verify`", TRY(timed([this] { return verify(); })));
    column.add("Import into the live store", TRY(import_rate()), Unit::kPerSecond);
    TRY(check_totals(*client_, dataset_));
    TRY(record_memory());
    column.add("Peak memory so far", static_cast<double>(peak_memory_), Unit::kBytes);
    return column;
  }

 private:
  static constexpr std::uint64_t kImportedShare = 200;

  Result<> start() {
    server_ = TRY(
        OrderbaseServer::start(folder_, {"--data", "data", "--memory", "2GiB", "--no-backoffice"}));
    client_ = TRY(client::Client::connect(server_.url()));
    return {};
  }

  Result<> record_memory() {
    peak_memory_ = std::max(peak_memory_, TRY(server_.process->peak_memory()));
    return {};
  }

  Result<> measure_writes(std::uint64_t size, ReportColumn& column) {
    const auto bytes_before = static_cast<double>(table_bytes());
    const std::uint64_t written_before = TRY(server_.process->written_bytes());
    const Dataset::Growth most = TRY(dataset_.grow(*client_, size - size / 5));
    const Dataset::Growth last = TRY(dataset_.grow(*client_, size));
    column.add("Batches of 500, over the last fifth", last.rate, Unit::kPerSecond);
    column.add("Longest wait for a batch", std::max(most.longest_wait, last.longest_wait));

    std::uint64_t written = TRY(server_.process->written_bytes()) - written_before;
    TRY(record_memory());
    column.add("Restart after a kill", TRY(timed([this] {
                 server_.process.reset();
                 return start();
               })));
    TRY(check_totals(*client_, dataset_));
    TRY(server_.process->wait_until_idle());
    written += TRY(server_.process->written_bytes());
    const auto bytes = static_cast<double>(table_bytes());
    column.add("Disk an order", bytes / static_cast<double>(size), Unit::kBytes);
    column.add("Write amplification", static_cast<double>(written) / (bytes - bytes_before),
               Unit::kTimes);
    return {};
  }

  Result<> measure_reads(ReportColumn& column) {
    const std::size_t count = std::clamp<std::size_t>(orders_ / 10'000, 20, 1'000);
    TRY(record_memory());
    TRY(server_.process->stop());
    TRY(start());
    TRY(server_.process->wait_until_idle());
    column.add("cold", TRY(time_cold_reads(*client_, dataset_, count, [this] { evict(); })));
    column.add("cached", TRY(time_cached_reads(*client_, dataset_, count)));
    return {};
  }

  Result<> verify() {
    const VerifyReport report = TRY(client_->verify({}));
    if (report.orders == dataset_.size() && report.differences == 0) return {};
    return failure(fmt::format("verify found {} orders and {} differences", report.orders,
                               report.differences));
  }

  Result<double> import_rate() {
    const std::uint64_t count = orders_ / kImportedShare;
    const ScratchFolder own = TRY(ScratchFolder::create_in(folder_));
    TRY(write_order_files(own.path() / kImportFolder, dataset_.take_for_import(count), {count}));
    const Seconds time = TRY(timed([&]() -> Result<> {
      return check_import(*TRY(import_from(own.path(), {"--server", server_.url()})), count);
    }));
    return static_cast<double>(count) / time.count();
  }

  std::vector<fs::path> table_files() const {
    std::vector<fs::path> files;
    for (const fs::directory_entry& file : fs::directory_iterator(folder_ / "data/rocksdb")) {
      if (file.path().extension() == ".sst") files.push_back(file.path());
    }
    return files;
  }

  std::uint64_t table_bytes() const {
    std::uint64_t bytes = 0;
    for (const fs::path& file : table_files()) {
      std::error_code is_gone;
      if (const std::uint64_t size = fs::file_size(file, is_gone); !is_gone) bytes += size;
    }
    return bytes;
  }

  // Drops the store's files from the kernel's page cache.
  void evict() const {
    for (const fs::path& file : table_files()) {
      const Descriptor opened(open(file.c_str(), O_RDONLY | O_CLOEXEC));
      posix_fadvise(opened.number(), 0, 0, POSIX_FADV_DONTNEED);
    }
  }

  fs::path folder_;
  std::uint64_t orders_;
  Dataset dataset_;
  OrderbaseServer server_;
  std::unique_ptr<client::Client> client_;
  std::uint64_t peak_memory_ = 0;
};

}  // namespace

Result<std::string> run_at_scale(std::uint64_t orders, const fs::path& scratch) {
  if (const std::uint64_t room = fs::space(scratch).available / kDiskBytesPerOrder; room < orders) {
    return failure(fmt::format("{} has room for about {} orders; give --scale that or less",
                               scratch.string(), room));
  }
  const ScratchFolder folder = TRY(ScratchFolder::create_in(scratch));
  ScaleRun run(folder.path(), orders);
  std::string report = "| Orders |";
  std::vector<ReportColumn> columns;
  for (const std::uint64_t size : {orders / 100, orders / 10, orders}) {
    columns.push_back(TRY(run.measure_at(size)));
    report += fmt::format(" {} |", fmt::group_digits(size));
  }
  report += "\n|---|---|---|---|\n";
  for (std::size_t row = 0; row < columns.front().rows.size(); ++row) {
    report += fmt::format("| {} |", columns.front().rows[row].first);
    for (const ReportColumn& column : columns)
      report += fmt::format(" {} |", column.rows[row].second);
    report += '\n';
  }
  return report + fmt::format("\nReads are p50 / p99 / p99.9 in ms. On {}.\n", describe_hardware());
}

}  // namespace orderbase::bench
