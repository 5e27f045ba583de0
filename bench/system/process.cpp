#include "system/process.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system/host.h"

namespace orderbase::bench {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestWait = 5min;
constexpr std::size_t kQuotedOutputBytes = 2'000;

std::atomic<bool> was_interrupted;
std::atomic<pid_t> running_pid;
std::atomic<int> running_kill_signal;

// Those that have not been reaped, oldest first.
std::vector<const Process*>& running_processes() {
  static std::vector<const Process*> processes;
  return processes;
}

void on_interruption(int /*signal*/) {
  was_interrupted = true;
  if (const pid_t pid = running_pid; pid != 0) kill(-pid, running_kill_signal);
}

std::filesystem::path output_path(const ProcessOptions& options) {
  return options.folder / "output.txt";
}

bool become(const User& user) {
  return setgroups(0, nullptr) == 0 && setgid(user.gid) == 0 && setuid(user.uid) == 0;
}

[[noreturn]] void run_in_child(ProcessOptions options, int output) {
  std::vector<char*> arguments;
  arguments.reserve(options.command.size() + 1);
  for (std::string& word : options.command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  // A change of user clears the signal for a parent's death, so that is set last.
  if (setpgid(0, 0) == 0 && chdir(options.folder.c_str()) == 0 &&
      (!options.user || become(*options.user)) &&
      prctl(PR_SET_PDEATHSIG, options.kill_signal) == 0) {
    execv(arguments.front(), arguments.data());
  }
  perror(arguments.front());
  _exit(EXIT_FAILURE);
}

std::chrono::nanoseconds processor_time_of(pid_t pid) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(pid, &clock) == 0) clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

void handle_interruptions() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, on_interruption);
  std::signal(SIGPIPE, SIG_IGN);
}

bool interrupted() {
  return was_interrupted;
}

Result<std::unique_ptr<Process>> Process::start(const ProcessOptions& options) {
  if (interrupted()) return failure("interrupted");
  const Descriptor output(creat(output_path(options).c_str(), S_IRUSR | S_IWUSR));
  if (output.number() < 0) return system_failure("write " + output_path(options).string());
  const pid_t pid = fork();
  if (pid < 0) return system_failure("start " + options.command.front());
  if (pid == 0) run_in_child(options, output.number());
  return std::make_unique<Process>(pid, options);
}

Result<> Process::run(const ProcessOptions& options) {
  return TRY(start(options))->wait_for_success();
}

Process::Process(pid_t pid, ProcessOptions options) : pid_(pid), options_(std::move(options)) {
  // The child does the same, but its group must exist before any signal is sent to it.
  setpgid(pid_, pid_);
  running_processes().push_back(this);
  note_newest();
}

void Process::note_newest() {
  running_pid = 0;
  if (running_processes().empty()) return;
  running_kill_signal = running_processes().back()->options_.kill_signal;
  running_pid = running_processes().back()->pid_;
}

Process::~Process() {
  if (status_) return;
  kill(-pid_, options_.kill_signal);
  resume();  // a paused process handles no signal
  reap(0);
}

Result<> Process::wait_until(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  while (!condition()) {
    if (interrupted()) return failure("interrupted");
    if (reap(WNOHANG) && !condition()) return failure_with_output("ended early");
    if (std::chrono::steady_clock::now() > deadline) return failure_with_output("took too long");
    std::this_thread::sleep_for(5ms);
  }
  return {};
}

Result<> Process::wait_until_idle(double share) {
  return wait_until([this, share] {
    if (reap(WNOHANG)) return false;
    const auto before = processor_time_of(pid_);
    std::this_thread::sleep_for(500ms);
    return processor_time_of(pid_) - before < share * 500ms;
  });
}

Result<> Process::stop() {
  if (!status_) kill(pid_, SIGTERM);
  return wait_for_success();
}

void Process::pause() const {
  if (!status_) kill(-pid_, SIGSTOP);
}

void Process::resume() const {
  if (!status_) kill(-pid_, SIGCONT);
}

std::string Process::output() const {
  return read_file(output_path(options_)).value_or("");
}

Result<std::uint64_t> Process::written_bytes() const {
  const auto bytes =
      labelled_value(TRY(read_file(fmt::format("/proc/{}/io", pid_))), "write_bytes");
  if (!bytes) return failure_with_output("is not running");
  return std::stoull(*bytes);
}

Result<std::uint64_t> Process::status_bytes(std::string_view label) const {
  const auto kibibytes =
      labelled_value(TRY(read_file(fmt::format("/proc/{}/status", pid_))), label);
  if (!kibibytes) return failure_with_output("is not running");
  return std::stoull(*kibibytes) * 1024;
}

Result<> Process::wait_for_success() {
  TRY(wait_until([this] { return reap(WNOHANG).has_value(); }));
  if (status_ != 0) return failure_with_output("failed");
  return {};
}

bool Process::is_running() {
  return !reap(WNOHANG);
}

std::optional<int> Process::reap(int options) {
  if (int status = 0; !status_ && waitpid(pid_, &status, options) == pid_) {
    std::erase(running_processes(), this);
    note_newest();
    status_ = status;
  }
  return status_;
}

Error Process::failure_with_output(std::string_view what) const {
  const std::string text = output();
  return failure(fmt::format("{} {}:\n{}", options_.command.front(), what,
                             text.substr(text.size() - std::min(text.size(), kQuotedOutputBytes))));
}

}  // namespace orderbase::bench
