#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include "base/expectations.h"
#include "importer/worker/worker.h"
#include "orders/lifecycle.h"

namespace orderbase::importer {

// Imports files into a real store.
class ImportTest : public testing::Test {
 protected:
  struct ImportResult : ImportCounts {
    Lines first_reasons;  // without the file's name
  };

  void SetUp() override;
  void TearDown() override;

  void open_store();
  std::string write(const std::string& name, std::string_view text) const;
  std::string read(const std::string& name) const;

  Result<Plan> plan_files(const Lines& names) const;
  Result<Plan> plan(std::string_view text) const { return plan_files({write("in.csv", text)}); }
  // "accepted", or why the import would not start.
  std::string refusal(std::string_view text) const;

  Result<Job> work(const Plan& planned, OrderWriter& writer) const;
  // Runs the import, and writes a new rejects.csv.
  ImportResult load(const Plan& planned) const;
  ImportResult load(std::string_view text) const { return load(must(plan(text))); }

  std::vector<Order> orders(const std::string& party = "shop") const;
  // "ref buyer amount items" for each.
  Lines stored(const std::string& party = "shop") const;
  Lines times() const;
  static Lines item_details(const Order& order);

  JobStore job_store() const { return JobStore(*store); }

  std::filesystem::path folder;
  UserOptions user_options;
  Lifecycle lifecycle;
  SurveyOptions survey;
  PaceChange pace{2};  // a batch of 2
  WorkerOptions worker_options{.name = "test", .threads = 1, .retry_for = {}};
  std::unique_ptr<Store> store;
};

}  // namespace orderbase::importer
