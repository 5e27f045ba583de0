#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/expectations.h"

// What a failing disk, or a careless copy, does to the table files of a closed data folder.
namespace orderbase {

struct TableFile {
  std::string family;  // as "sequential/log"
  std::string name;
  std::uint64_t data_bytes;  // the size of the data blocks at its start
};

// Compacts each family into one level of small files, as a large store has. Returns the files,
// sorted by family and key.
std::vector<TableFile> split_into_small_tables(const std::filesystem::path& folder);

void flip_byte(const std::filesystem::path& file, std::uint64_t offset);
void swap_files(const std::filesystem::path& one, const std::filesystem::path& other);

struct TableDamage {
  std::string family;
  Lines files;

  // Whether it is an error that names one of the files.
  template <typename T>
  bool is_named_by(const Result<T>& result) const {
    return mentions(result, files.front()) || mentions(result, files.back());
  }
};

// For each table of the family, calls `check` with its first, a middle and its last block damaged,
// with its index or its footer damaged, with it removed, and with it swapped for the next. Each
// time the rest of the folder is as it was at the start, and so is all of it at the end.
void for_each_damage(const std::filesystem::path& folder, std::vector<TableFile> tables,
                     const std::string& family,
                     const std::function<void(const TableDamage&)>& check);

// Compacts every family, ignoring failures.
void compact_all(const std::filesystem::path& folder);

}  // namespace orderbase
