#include <cstdlib>
#include <exception>
#include <iostream>

#include <CLI/CLI.hpp>
#include <sys/resource.h>

#include "backends/servers.h"
#include "comparison.h"
#include "data/orders.h"
#include "scale/scale.h"
#include "system/process.h"

namespace orderbase::bench {
namespace {

constexpr int kWrongUsage = 2;
constexpr std::uint64_t kMinOrders = 1'000;
constexpr std::uint64_t kMinScaleOrders = 500'000;

void declare_options(CLI::App& app, Options& options) {
  app.add_option("--orders", options.orders, "Orders stored before anything is measured")
      ->capture_default_str()
      ->check(CLI::Range(kMinOrders, Orders::kMaxCount));
  app.add_option("--seconds", options.seconds, "Length of a measured round")
      ->capture_default_str()
      ->check(CLI::Range(0.1, 60.0));
  app.add_option("--only", options.backends, "Backends to run, with commas between")
      ->delimiter(',')
      ->check(CLI::IsMember(backend_names()));
  app.add_option("--work", options.workloads, "Workloads to run, with commas between")
      ->delimiter(',')
      ->check(CLI::IsMember(workload_names()));
  app.add_option("--scratch", options.scratch, "A folder on the disk to measure")
      ->capture_default_str()
      ->check(CLI::ExistingDirectory);
  app.add_option_function<std::string>(
         "--program", [](const std::string& path) { use_program(path); },
         "Measure this orderbase binary instead of the one just built")
      ->check(CLI::ExistingFile);
}

int run(int argc, char** argv) {
  CLI::App app("Measures Orderbase beside PostgreSQL, MariaDB, MongoDB and Redis.",
               "orderbase-bench");
  Options options;
  declare_options(app, options);
  std::optional<std::uint64_t> scale;
  app.add_option("--scale", scale, "Instead, grow one store to this many orders and measure it")
      ->check(CLI::Range(kMinScaleOrders, Orders::kMaxCount))
      ->excludes("--orders", "--seconds", "--only", "--work");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : kWrongUsage;
  }

  rlimit files{};  // some workloads have thousands of connections
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  handle_interruptions();
  const Result<std::string> report =
      scale ? run_at_scale(*scale, options.scratch) : run_comparison(options);
  if (!report) {
    std::cerr << "orderbase-bench: " << (interrupted() ? "interrupted" : report.error().message)
              << '\n';
    return EXIT_FAILURE;
  }
  std::cout << *report;
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace orderbase::bench

int main(int argc, char** argv) {
  // Catching unwinds the stack, which ends the server and removes its folder.
  try {
    return orderbase::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "orderbase-bench: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
