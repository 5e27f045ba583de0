#pragma once

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "host.h"

namespace orderbase::bench {

// From now on SIGINT, SIGTERM and SIGHUP end the running Process and make interrupted() true.
// Whatever was waiting for that process then fails, and the error unwinds the run.
void handle_interruptions();
bool interrupted();

struct Launch {
  std::vector<std::string> command;  // starts with the program's path
  std::filesystem::path folder;      // where it runs and its output is kept
  std::optional<User> user;
  int kill_signal = SIGKILL;  // ends it at once, together with its children
};

// A child process, of which the newest is the running one. It outlives neither this object nor the
// benchmark.
class Process {
 public:
  static Result<std::unique_ptr<Process>> start(const Launch& launch);
  // Starts a program and waits for it to succeed.
  static Result<> run(const Launch& launch);

  Process(pid_t pid, Launch launch);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Fails, quoting the output, if the process ends first or takes minutes.
  Result<> wait_until(const std::function<bool()>& condition);
  // Waits for background work, such as compaction, to finish.
  Result<> wait_until_idle();
  Result<> wait_for_success();
  bool is_running();
  // Sends SIGTERM and expects a clean exit.
  Result<> stop();

  std::string output() const;
  // The most memory that it has had resident, in bytes.
  Result<std::uint64_t> peak_memory() const;
  // How much it has sent to the disk.
  Result<std::uint64_t> written_bytes() const;

 private:
  // The exit status, once it has ended.
  std::optional<int> reap(int options);
  Error trouble(std::string_view what) const;

  pid_t pid_;
  pid_t ran_before_;
  Launch launch_;
  std::optional<int> status_;
};

}  // namespace orderbase::bench
