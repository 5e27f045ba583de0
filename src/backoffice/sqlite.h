#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

// As much of SQLite as the copy needs. A connection and its statements are for one thread at a
// time, and every call may throw Failure.
namespace orderbase::backoffice::sql {

class Failure : public std::runtime_error {
 public:
  Failure(int code, const char* message) : std::runtime_error(message), code_(code) {}

  bool is_interrupt() const;
  bool is_damage() const;

 private:
  int code_;
};

struct Release {
  void operator()(sqlite3* connection) const;
  void operator()(sqlite3_stmt* statement) const;
};

class Statement {
 public:
  Statement(sqlite3* connection, std::string_view text);

  // Starts it again with these parameters, which are copied. Text is bound as a blob.
  template <typename... Values>
  Statement& with(const Values&... values) {
    reset();
    [[maybe_unused]] int number = 0;
    (bind(++number, values), ...);
    return *this;
  }
  void bind(int number, std::int64_t value);
  void bind(int number, std::string_view value);

  // Whether there is a row. Its bytes are valid until the next call.
  bool step();
  void reset();
  // For one that writes. Returns whether it changed a row.
  bool run();

  std::int64_t integer(int column) const;
  std::string_view bytes(int column) const;  // empty for NULL

 private:
  std::unique_ptr<sqlite3_stmt, Release> statement_;
};

enum class Access : std::uint8_t { kRead, kWrite };

class Connection {
 public:
  Connection(const std::filesystem::path& file, Access access, std::size_t cache_bytes);

  void execute(const std::string& statements);
  Statement prepare(std::string_view text) { return {connection_.get(), text}; }
  std::int64_t integer_of(std::string_view query);

  // Running statements ask it often, and fail once it says so. It must outlive its use.
  void interrupt_when(std::function<bool()>* should_stop);

 private:
  std::unique_ptr<sqlite3, Release> connection_;
};

}  // namespace orderbase::backoffice::sql
