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
#include "system/host.h"

namespace orderbase::bench {

// Makes SIGINT, SIGTERM and SIGHUP kill the newest Process and set interrupted(). Whatever was
// waiting for that process then fails, and its error ends the run.
void handle_interruptions();
bool interrupted();

struct ProcessOptions {
  std::vector<std::string> command;  // starts with the program's path
  std::filesystem::path folder;      // where it runs and its output is kept
  std::optional<User> user;
  int kill_signal = SIGKILL;  // ends it at once, together with its children
};

// A child process. It is killed when this object is destroyed or the benchmark dies.
class Process {
 public:
  static Result<std::unique_ptr<Process>> start(const ProcessOptions& options);
  // Starts a program and waits for it to succeed.
  static Result<> run(const ProcessOptions& options);

  Process(pid_t pid, ProcessOptions options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Fails, quoting the output, if the process ends first or takes minutes.
  Result<> wait_until(const std::function<bool()>& condition);
  // Waits for background work, such as compaction, to finish: until the process uses less than
  // `share` of a core.
  Result<> wait_until_idle(double share = 0.02);
  Result<> wait_for_success();
  bool is_running();
  // Sends SIGTERM and expects a clean exit.
  Result<> stop();
  // These stop and continue it, together with its children.
  void pause() const;
  void resume() const;

  std::string output() const;
  // These return its resident memory in bytes: now, and at its peak.
  Result<std::uint64_t> memory() const { return status_bytes("VmRSS"); }
  Result<std::uint64_t> peak_memory() const { return status_bytes("VmHWM"); }
  // Returns how many bytes it has written to disk.
  Result<std::uint64_t> written_bytes() const;

 private:
  static void note_newest();
  // Returns the exit status if it has ended.
  std::optional<int> reap(int options);
  Result<std::uint64_t> status_bytes(std::string_view label) const;
  Error failure_with_output(std::string_view what) const;

  pid_t pid_;
  ProcessOptions options_;
  std::optional<int> status_;
};

}  // namespace orderbase::bench
