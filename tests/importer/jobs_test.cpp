#include <atomic>
#include <future>
#include <thread>

#include <fmt/format.h>

#include "importer/import_fixture.h"
#include "importer/jobs/job_json.h"
#include "importer/jobs/leases.h"

namespace orderbase::importer {
namespace {

using namespace std::chrono_literals;

// Each ref has an amount of 1, and every tenth is rejected.
std::string numbered_rows(int count) {
  std::string text = "ref,amount\n";
  for (int ref = 0; ref < count; ++ref)
    text += fmt::format("{},{}\n", ref, ref % 10 == 9 ? "x" : "1");
  return text;
}

// A store behind a faulty connection. `fault_for` chooses the fault of each call by its number.
class FaultyStore : public OrderWriter, public Meta {
 public:
  enum class Fault : std::uint8_t { kNone, kRefused, kAnswerLost };

  FaultyStore(Store& store, std::function<Fault(int)> fault_for)
      : store_(&store), fault_for_(std::move(fault_for)) {}

  void write(Batch batch, Done done) override {
    done(with_fault([&] { return store_->write_and_wait(std::move(batch)); }));
  }
  Result<MetaPage> read_meta(const MetaQuery& query) override { return store_->read_meta(query); }
  Result<> change_meta(std::span<const MetaChange> changes) override {
    return with_fault([&] { return store_->change_meta(changes); });
  }

  int calls() const { return calls_; }

 private:
  template <typename Call>
  std::invoke_result_t<Call> with_fault(Call call) {
    const Fault fault = fault_for_(calls_++);
    if (fault == Fault::kRefused) return Error{ErrorCode::kUnavailable, "broken"};
    auto result = call();
    if (fault == Fault::kAnswerLost) return Error{ErrorCode::kOutcomeUnknown, "lost"};
    return result;
  }

  Store* store_;
  std::function<Fault(int)> fault_for_;
  std::atomic<int> calls_ = 0;
};

using Fault = FaultyStore::Fault;

class ConcurrentJobs : public ImportTest {
 protected:
  // Two batches are stored, and then the connection breaks.
  Job stop_early(const Plan& planned) const {
    FaultyStore breaking(*store,
                         [](int call) { return call < 2 ? Fault::kNone : Fault::kRefused; });
    EXPECT_TRUE(mentions(work(planned, breaking), "broken"));
    return must(job_store().list()).at(0).job;
  }
};

TEST_F(ConcurrentJobs, AJobStartsOnceThoughTheAnswerToItsStartIsLost) {
  FaultyStore lossy(*store, [](int /*call*/) { return Fault::kAnswerLost; });
  const StoredJob started = must(JobStore(lossy).join_or_start(7, {.tasks = 1}));
  EXPECT_EQ(started.job.id, "0000000000000007-1");
  EXPECT_EQ(must(job_store().list()).size(), 1U);
}

TEST_F(ConcurrentJobs, AFailureRejectsNothingAndTheNextRunGoesOnFromThere) {
  const Plan planned = must(plan(numbered_rows(8)));
  const Job stopped = stop_early(planned);
  EXPECT_EQ(stopped.counts.rows, 4U);
  EXPECT_EQ(stopped.counts.rejected, 0U);
  EXPECT_EQ(stopped.error, "broken");

  open_store();
  FaultyStore counting(*store, [](int /*call*/) { return Fault::kNone; });
  const Job done = must(work(planned, counting));
  EXPECT_EQ(done.id, stopped.id);
  EXPECT_EQ(counting.calls(), 2);
  EXPECT_EQ(done.counts.created, 8U);
  EXPECT_EQ(done.error, "");
}

TEST_F(ConcurrentJobs, ProgressIsNotTrustedForAChangedFileOrOtherOptions) {
  stop_early(must(plan(numbered_rows(8))));
  EXPECT_EQ(load(numbered_rows(9)).exists, 4U);
  user_options.defaults[Field::kSeller] = "ann";
  EXPECT_EQ(load(numbered_rows(8)).created, 8U);
}

TEST_F(ConcurrentJobs, AFileThatChangesUnderTheImportStopsIt) {
  const Plan planned = must(plan(numbered_rows(8)));
  write("in.csv", numbered_rows(9));
  EXPECT_TRUE(mentions(work(planned, *store), "the file changed"));
  EXPECT_EQ(stored(), Lines{});
}

TEST_F(ConcurrentJobs, RefusalsAndLostAnswersAreRetriedAndCountOnce) {
  survey.chunk_bytes = 60;
  worker_options = {.threads = 3, .lease_term = 400ms};
  const Plan planned = must(plan(numbered_rows(60)));
  FaultyStore flaky(*store, [](int call) {
    return std::array{Fault::kAnswerLost, Fault::kNone, Fault::kRefused, Fault::kNone, Fault::kNone}
        .at(call % 5);
  });
  const Job job = must(join_or_start_job(planned, job_store(), pace)).job;
  const ImportCounts counts =
      must(run_job(job, planned, JobStore(flaky), flaky, worker_options)).counts;
  EXPECT_EQ(counts.rejected, 6U);
  EXPECT_EQ(counts.created + counts.exists, 54U);
  EXPECT_EQ(counts.totals.at("USD"), Decimal(54));
  EXPECT_EQ(orders().size(), 54U);
}

TEST_F(ConcurrentJobs, WritersBoundsTheWritesOfAllWorkersTogether) {
  survey.chunk_bytes = 60;
  worker_options.threads = 4;
  pace = {2, 2};
  const Plan planned = must(plan(numbered_rows(200)));
  std::atomic<int> writing = 0;
  std::atomic<bool> were_too_many = false;
  FaultyStore slow(*store, [&](int /*call*/) {
    if (++writing > 2) were_too_many = true;
    std::this_thread::sleep_for(2ms);
    --writing;
    return Fault::kNone;
  });
  const Job job = must(join_or_start_job(planned, job_store(), pace)).job;
  std::array<std::future<Result<Job>>, 3> workers;
  for (auto& worker : workers) {
    worker = std::async(std::launch::async,
                        [&] { return run_job(job, planned, job_store(), slow, worker_options); });
  }
  for (auto& worker : workers) EXPECT_EQ(must(worker.get()).counts.created, 180U);
  EXPECT_FALSE(were_too_many);
}

TEST_F(ConcurrentJobs, TooManyRejectsStopItUntilMoreAreAllowed) {
  const Plan planned = must(plan(numbered_rows(50)));
  pace = {};
  worker_options.max_rejects = 1;
  EXPECT_TRUE(mentions(work(planned, *store), "--max-rejects"));
  EXPECT_EQ(orders().size(), 18U);
  worker_options.max_rejects = 5;
  EXPECT_EQ(load(planned).created, 45U);
  EXPECT_EQ(std::ranges::count(read("rejects.csv"), '\n'), 6);
}

class Leases : public testing::Test {
 protected:
  static constexpr Timestamp kTerm = 1000;

  TaskLease take(const std::string& worker) { return take_task(stored, worker, kTerm).value(); }

  bool send_report(const TaskLease& lease, std::uint64_t from, std::uint64_t to,
                   bool is_last = false) {
    const ProgressReport report{
        lease.epoch, lease.incarnation, from, {to, {.rows = to - from}, {{from, "bad"}}, is_last}};
    return record_report(report, kTerm, stored, records);
  }

  StoredJob stored{.job = {.tasks = 2}, .store_time = {.now = 1, .incarnation = 7}};
  std::vector<MetaChange> records;
};

TEST_F(Leases, AStalledWorkerThatWakesCannotMoveProgress) {
  const TaskLease stalled = take("a");
  EXPECT_TRUE(send_report(stalled, 0, 5));
  stored.store_time.now += kTerm;
  const TaskLease successor = take("b");
  EXPECT_EQ(successor.task, stalled.task);
  EXPECT_EQ(successor.done, 5U);
  EXPECT_FALSE(send_report(stalled, 5, 9, true));
  EXPECT_EQ(stored.job.counts.rows, 5U);
  EXPECT_TRUE(send_report(successor, 5, 6));
}

TEST_F(Leases, AReportThatIsRepeatedCountsOnce) {
  const TaskLease lease = take("a");
  for (int time = 0; time < 2; ++time) EXPECT_TRUE(send_report(lease, 0, 5));
  for (int time = 0; time < 2; ++time) EXPECT_FALSE(send_report(lease, 5, 6, true));
  EXPECT_EQ(stored.job.counts.rows, 6U);
  EXPECT_EQ(records.size(), 2U);
  EXPECT_EQ(stored.job.state, JobState::kRunning);
  send_report(take("a"), 0, 1, true);
  EXPECT_EQ(stored.job.state, JobState::kDone);
}

TEST_F(Leases, NoneOutlivesARestoreEvenIfItsEpochIsGivenOutAgain) {
  const Job backup = stored.job;
  const TaskLease before = take("a");
  stored.job = backup;
  stored.store_time.incarnation = 8;
  EXPECT_EQ(take("b").epoch, before.epoch);
  EXPECT_FALSE(send_report(before, 0, 5));
  EXPECT_EQ(stored.job.counts.rows, 0U);
}

TEST_F(Leases, LoweringWritersMakesTheNewestSurplus) {
  const TaskLease first = take("a");
  const TaskLease second = take("b");
  stored.job.pace.writers = 1;
  EXPECT_FALSE(is_surplus(stored, first.epoch));
  EXPECT_TRUE(is_surplus(stored, second.epoch));
}

TEST(JobRecords, FormatOneReadsBackWholeAndANewerOneIsRefused) {
  std::string record =
      R"({"format":1,"id":"00000000000000ab-1","state":"paused","files":["a.csv"],"file_count":1,)"
      R"("total_rows":9,"tasks":2,"rows":7,"created":1,"exists":2,"updated":3,"rejected":1,"skipped":0,)"
      R"("totals":{"WEI":"-123456789012345678901234567890123456789012.50"},"batch":10,"writers":2,"rate":5,)"
      R"("started_at":"2025-01-01T00:00:00.000Z","updated_at":"2025-01-02T00:00:00.000Z","error":"full",)"
      R"("next_task":1,"last_epoch":4,"leases":[{"worker":"h:1","expires":"2025-01-02T00:00:05.000Z",)"
      R"("task":0,"done":6,"epoch":4,"incarnation":18446744073709551615}]})";
  Job job = must(decode_job(record));
  const json::Document again = must(json::Document::parse(encode_job(job)));
  const json::Document first = must(json::Document::parse(record));
  for (const json::Value member : first.root()) {
    EXPECT_EQ(json::to_string(again.root().find(member.key()).value()),
              member.key() == "format" ? "2" : json::to_string(member));
  }
  EXPECT_TRUE(job.counts.settled.empty());

  job.counts.totals["EUR"] = Decimal(7);
  job.counts.settled = {{"EUR", Decimal(5)}, {"WEI", Decimal(-1)}};
  EXPECT_EQ(must(decode_job(encode_job(job))).counts.settled, job.counts.settled);
  EXPECT_TRUE(mentions(decode_job(record.replace(10, 1, "3")), "a newer Orderbase"));
}

}  // namespace
}  // namespace orderbase::importer
