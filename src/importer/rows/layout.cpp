#include "importer/rows/layout.h"

#include "importer/rows/json_texts.h"

namespace orderbase::importer {

Result<std::optional<Layout>> find_layout(const Source& source, const LayoutOptions& options) {
  TextBuffer text = TRY(TextBuffer::open(source, options.encoding, {}));
  return TRY(starts_like_json(text)) ? find_json_layout(source, options)
                                     : find_csv_layout(source, options);
}

}  // namespace orderbase::importer
