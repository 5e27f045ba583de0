#pragma once

#include <cstdint>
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

// The files of a store as it was at one moment, which stay for as long as they are being read.
struct StoreImage {
  std::string id;
  std::string store;  // the same for all images of a store, and of those restored from it
  Timestamp at = 0;
  std::vector<StoreFile> files;
};

// What a backup copies from, while reads and writes go on. All methods may block, and are safe
// from any thread.
class BackupSource {
 public:
  virtual ~BackupSource() = default;

  // It has every write that was acknowledged before the call.
  virtual Result<StoreImage> begin_backup() = 0;
  // The next few MiB of a file; none at its end.
  virtual Result<std::string> read_backup(std::string_view image, std::string_view file,
                                          std::uint64_t offset) = 0;
  virtual Result<> end_backup(std::string_view image) = 0;
};

void write_image(json::Writer& out, const StoreImage& image);
// Its names and identities are safe to use as the names of files.
Result<StoreImage> read_image(json::Value object);

Error has_no_backups();

}  // namespace orderbase
