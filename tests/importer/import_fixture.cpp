#include "importer/import_fixture.h"

#include <fstream>
#include <sstream>

#include <fmt/format.h>
#include <unistd.h>

#include "importer/questions.h"
#include "importer/rejects_file.h"
#include "store/embedded/open.h"

namespace orderbase::importer {

void ImportTest::SetUp() {
  folder = testing::TempDir() + fmt::format("import_test_{}", getpid());
  std::filesystem::create_directories(folder);
  open_store();
  user_options.defaults[Field::kSymbol] = "USD";
}

void ImportTest::TearDown() {
  store.reset();
  std::filesystem::remove_all(folder);
}

void ImportTest::open_store() {
  store.reset();
  store = must(embedded::open_store({.folder = folder / "store", .lifecycle = lifecycle}));
  worker_options.stored_refs = store.get();
}

std::string ImportTest::write(const std::string& name, std::string_view text) const {
  std::filesystem::create_directories((folder / name).parent_path());
  std::ofstream(folder / name, std::ios::binary) << text;
  return folder / name;
}

std::string ImportTest::read(const std::string& name) const {
  return (std::ostringstream() << std::ifstream(folder / name, std::ios::binary).rdbuf()).str();
}

Result<Plan> ImportTest::plan_files(const Lines& names) const {
  Plan planned = TRY(make_plan(names, user_options, lifecycle, survey));
  TRY(ask_questions(planned, user_options, survey));
  return planned;
}

std::string ImportTest::refusal(std::string_view text) const {
  const Result<Plan> planned = plan(text);
  return planned ? "accepted" : planned.error().message;
}

Result<Job> ImportTest::work(const Plan& planned, OrderWriter& writer) const {
  return run_job(TRY(join_or_start_job(planned, job_store(), pace)).job, planned, job_store(),
                 writer, worker_options);
}

ImportTest::ImportResult ImportTest::load(const Plan& planned) const {
  const Job job = must(work(planned, *store));
  ImportResult result{job.counts};
  if (planned.files.front().spec.source.path.filename() != "rejects.csv")
    std::filesystem::remove(folder / "rejects.csv");
  for (const std::string& reason :
       must(write_rejects(planned, job_store(), job, folder / "rejects.csv")).first_reasons) {
    result.first_reasons.push_back(reason.substr(reason.find(": ") + 2));
  }
  return result;
}

std::vector<Order> ImportTest::orders(const std::string& party) const {
  const ListQuery query{
      .filter = {.party = party}, .direction = Direction::kOldestFirst, .limit = 1000};
  return must(store->list(query)).orders;
}

Lines ImportTest::stored(const std::string& party) const {
  Lines lines;
  for (const Order& order : orders(party)) {
    lines.push_back(fmt::format("{} {} {} {}", order.ref.value_or(""), order.buyer,
                                order.amount.to_string(), order.items.size()));
  }
  return lines;
}

Lines ImportTest::times() const {
  Lines lines;
  for (const Order& order : orders()) lines.push_back(format_time(order.created_at).substr(0, 16));
  return lines;
}

Lines ImportTest::item_details(const Order& order) {
  Lines details;
  for (const Item& item : order.items) details.emplace_back(item.detail);
  return details;
}

}  // namespace orderbase::importer
