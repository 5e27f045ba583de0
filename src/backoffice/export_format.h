#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "orders/order.h"

namespace orderbase::backoffice {

// JSON Lines loses nothing. CSV is for a spreadsheet, with a row for each order.
enum class ExportFormat : std::uint8_t { kJsonLines, kCsv };

// Reads "jsonl" or "csv". Errors name `param`.
Result<ExportFormat> parse_export_format(std::string_view name, std::string_view param);

// Appends a quoted CSV cell and a comma. A spreadsheet neither runs nor rounds the text.
void append_name_cell(std::string& row, std::string_view name);

// What comes before the first order.
std::string_view export_head(ExportFormat format);
void append_exported(std::string& text, const Order& order, ExportFormat format);

}  // namespace orderbase::backoffice
