#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "json/value.h"
#include "json/writer.h"

namespace orderbase {

struct StoreFile {
  std::string name;
  std::uint64_t bytes = 0;
  std::string identity;  // files that share it have the same content
};

// An entry of a shared log.
struct LogPlace {
  std::uint64_t log_id = 0;
  std::uint64_t position = 0;
  std::uint64_t tag = 0;
};

// The files of a snapshot of a store. The store keeps them for as long as they are being read.
struct StoreImage {
  std::string id;
  std::string store;  // the same for all images of a store, and of those restored from it
  Timestamp at = 0;
  std::vector<StoreFile> files;
  std::optional<LogPlace> log;  // of a store on a log: the image has at least this entry
};

// What a backup copies from, while reads and writes go on. All methods may block, and are safe
// from any thread.
class BackupSource {
 public:
  virtual ~BackupSource() = default;

  // The image has every write that was acknowledged before the call.
  virtual Result<StoreImage> begin_backup() = 0;
  // Returns the next few MiB of a file, or an empty string at its end.
  virtual Result<std::string> read_backup(std::string_view image, std::string_view file,
                                          std::uint64_t offset) = 0;
  virtual Result<> end_backup(std::string_view image) = 0;
  // Lets the store's shared log drop the entries before this one, which a finished backup has. It
  // does nothing if the store is not on that log.
  virtual Result<> trim_log(const LogPlace& backed_up) = 0;
};

void write_log_place(json::Writer& out, const LogPlace& place);
Result<LogPlace> read_log_place(json::Value object);

void write_image(json::Writer& out, const StoreImage& image);
// Refuses names and identities that would not be safe as file names.
Result<StoreImage> read_image(json::Value object);

Error backups_unsupported();

}  // namespace orderbase
