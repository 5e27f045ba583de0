#include "importer/rows/layout.h"

#include "importer/rows/json_texts.h"

namespace orderbase::importer {

Result<std::optional<Layout>> find_layout(const Source& source, const LayoutOptions& options) {
  TextBuffer text = TRY(TextBuffer::open(source, options.encoding, {}));
  if (TRY(starts_like_json(text))) return find_json_layout(source, options);
  constexpr std::size_t kTarMagicOffset = 257;
  if (text.unread().find("ustar") == kTarMagicOffset && text.unread()[kTarMagicOffset - 1] == 0) {
    return Error{ErrorCode::kInvalidParameter,
                 "this is a tar archive. Unpack it, and import the folder"};
  }
  return find_csv_layout(source, options);
}

}  // namespace orderbase::importer
