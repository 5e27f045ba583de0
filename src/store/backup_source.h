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

// The files of a snapshot of a store. The store keeps them for as long as they are being read.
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

  // The image has every write that was acknowledged before the call.
  virtual Result<StoreImage> begin_backup() = 0;
  // Returns the next few MiB of a file, or an empty string at its end.
  virtual Result<std::string> read_backup(std::string_view image, std::string_view file,
                                          std::uint64_t offset) = 0;
  virtual Result<> end_backup(std::string_view image) = 0;
};

void write_image(json::Writer& out, const StoreImage& image);
// Refuses names and identities that would not be safe as file names.
Result<StoreImage> read_image(json::Value object);

Error backups_unsupported();

}  // namespace orderbase
