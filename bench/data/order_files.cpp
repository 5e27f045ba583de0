#include "data/order_files.h"

#include <fstream>
#include <string>

#include <fmt/format.h>
#include <unistd.h>

#include "data/columns.h"
#include "generator/random.h"
#include "system/host.h"

namespace orderbase::bench {
namespace {

// The server computes this column.
constexpr std::string_view kLeftOut = "settled";

void append_quoted(std::string& line, std::string_view text) {
  line += '"';
  for (const char next : text) {
    if (next == '"') line += '"';
    line += next;
  }
  line += '"';
}

std::string header(const FileShape& shape) {
  std::vector<std::string_view> names;
  for (const Column& column : kColumns) {
    if (column.name != kLeftOut) names.push_back(column.name);
  }
  return fmt::format("{}{}\n", fmt::join(names, ","), shape.row_bytes > 0 ? ",note" : "");
}

std::string row(const CreateOrder& order) {
  const Row cells = cells_of(order);
  std::string line;
  for (std::size_t i = 0; i < kColumns.size(); ++i) {
    if (kColumns[i].name == kLeftOut) continue;
    if (i > 0) line += ',';
    if (kColumns[i].kind == CellKind::kJson) {
      append_quoted(line, cells[i]);
    } else {
      line += kColumns[i].kind == CellKind::kTime ? format_time(order.created_at.value_or(0))
                                                  : cells[i];
    }
  }
  return line;
}

// Pads with words from a vocabulary of a few thousand, which compress about as well as prose.
void pad(std::string& line, std::size_t bytes, std::uint64_t index) {
  constexpr std::uint64_t kWords = 4'000;
  generator::Random random(bytes, index);
  line += ",note";
  while (line.size() < bytes)
    line += fmt::format(" {:x}", random.below(kWords) * 2'654'435'761U % 0xFF'FFFF);
}

}  // namespace

Result<> write_order_files(const std::filesystem::path& folder, const Orders& orders,
                           FileShape shape) {
  std::filesystem::create_directories(folder);
  std::uint64_t index = 0;
  for (std::uint64_t number = 1; number <= shape.files; ++number) {
    const std::filesystem::path path = folder / fmt::format("orders-{:03}.csv", number);
    std::ofstream file(path);
    file << header(shape);
    for (; index < shape.orders * number / shape.files && file; ++index) {
      if (interrupted()) return failure("interrupted");
      std::string line = row(orders.at(index));
      if (shape.row_bytes > 0) pad(line, shape.row_bytes, index);
      file << line << '\n';
    }
    if (!file.flush()) return system_failure("write " + path.string());
  }
  // Otherwise the kernel would write the files to disk during the timed import.
  sync();
  return {};
}

Result<> check_import(Process& importer, std::uint64_t orders) {
  TRY(importer.wait_for_success());
  const std::string output = importer.output();
  if (output.find(fmt::format(R"("rows":{0},"created":{0},)", orders)) != std::string::npos)
    return {};
  return failure(fmt::format("the import did not create {} orders:\n{}", orders, output));
}

}  // namespace orderbase::bench
