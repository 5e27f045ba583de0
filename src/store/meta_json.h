#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "json/writer.h"
#include "store/meta.h"

// Meta, as a server and its clients exchange it.
namespace orderbase {

// {"entries": [{"key", "value", "version"}], "now", "incarnation"}
void write_meta_page(json::Writer& out, const MetaPage& page);
Result<MetaPage> parse_meta_page(std::string_view text);

// {"changes": [{"key", "value", "if_version"}]}
void write_meta_changes(json::Writer& out, std::span<const MetaChange> changes);
Result<std::vector<MetaChange>> parse_meta_changes(std::string_view text);

}  // namespace orderbase
