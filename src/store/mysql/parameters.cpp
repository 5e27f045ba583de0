#include "store/mysql/parameters.h"

#include <chrono>

namespace orderbase::mysql {
namespace {

MYSQL_TIME datetime_of(std::uint64_t milliseconds) {
  namespace chrono = std::chrono;
  const chrono::sys_time<chrono::milliseconds> moment{chrono::milliseconds(milliseconds)};
  const auto day = chrono::floor<chrono::days>(moment);
  const chrono::year_month_day date(day);
  const auto of_day = static_cast<unsigned>((moment - day).count());
  return {.year = static_cast<unsigned>(static_cast<int>(date.year())),
          .month = static_cast<unsigned>(date.month()),
          .day = static_cast<unsigned>(date.day()),
          .hour = of_day / 3'600'000,
          .minute = of_day / 60'000 % 60,
          .second = of_day / 1000 % 60,
          .second_part = of_day % 1000 * 1000UL};
}

}  // namespace

Parameters::Parameters(std::span<const sharded::Column> columns, std::span<const sharded::Row> rows)
    : arrays_(columns.size()) {
  for (std::size_t cell = 0; cell < columns.size(); ++cell)
    bindings_.push_back(arrays_[cell].bind(columns[cell].kind, rows, cell));
}

MYSQL_BIND Parameters::Array::bind(sharded::Kind kind, std::span<const sharded::Row> rows,
                                   std::size_t cell) {
  if (kind == sharded::Kind::kNumber) {
    numbers.reserve(rows.size());
    for (const sharded::Row& row : rows) numbers.push_back(sharded::number_in(row[cell]));
    return {.buffer = numbers.data(), .buffer_type = MYSQL_TYPE_LONGLONG, .is_unsigned = 1};
  }
  addresses.reserve(rows.size());
  if (kind == sharded::Kind::kTime) {
    times.reserve(rows.size());
    for (const sharded::Row& row : rows)
      addresses.push_back(&times.emplace_back(datetime_of(sharded::number_in(row[cell]))));
    return {.buffer = addresses.data(), .buffer_type = MYSQL_TYPE_DATETIME};
  }
  sizes.reserve(rows.size());
  for (const sharded::Row& row : rows) {
    addresses.push_back(sharded::text_in(row[cell]).data());
    sizes.push_back(sharded::text_in(row[cell]).size());
  }
  return {.length = sizes.data(), .buffer = addresses.data(), .buffer_type = MYSQL_TYPE_BLOB};
}

}  // namespace orderbase::mysql
