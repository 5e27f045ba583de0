#include "importer/input/encoding.h"

#include <array>
#include <vector>

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

namespace orderbase::importer {
namespace {

using Converter = icu::LocalUConverterPointer;

Converter open_converter(std::string_view name) {
  UErrorCode status = U_ZERO_ERROR;
  Converter converter(ucnv_open(std::string(name).c_str(), &status));
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status);
  return converter;
}

class DecodedBytes final : public Bytes {
 public:
  DecodedBytes(std::unique_ptr<Bytes> bytes, const std::string& encoding)
      : bytes_(std::move(bytes)), from_(open_converter(encoding)), to_(open_converter(kUtf8)) {}

  Result<std::size_t> read(std::span<char> into) override {
    char* out = into.data();
    while (out == into.data() && !finished_) {
      if (invalid_) {
        return Error{ErrorCode::kInvalidParameter,
                     "this is not text in the --encoding that was given. Give the file's own"};
      }
      if (next_ == end_ && !drained_) TRY(refill());
      UErrorCode status = U_ZERO_ERROR;
      ucnv_convertEx(to_.getAlias(), from_.getAlias(), &out, into.data() + into.size(), &next_,
                     end_, pivot_.data(), &pivot_next_, &pivot_end_, pivot_.data() + pivot_.size(),
                     /*reset=*/0, /*flush=*/drained_ ? 1 : 0, &status);
      invalid_ = U_FAILURE(status) != 0 && status != U_BUFFER_OVERFLOW_ERROR;
      finished_ = drained_ && U_SUCCESS(status) != 0;
    }
    return static_cast<std::size_t>(out - into.data());
  }

 private:
  Result<> refill() {
    next_ = block_.data();
    end_ = next_ + TRY(bytes_->read(block_));
    drained_ = next_ == end_;
    return {};
  }

  std::unique_ptr<Bytes> bytes_;
  Converter from_;
  Converter to_;
  std::vector<char> block_ = std::vector<char>(std::size_t{64} << 10);
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  std::array<UChar, 4096> pivot_{};
  UChar* pivot_next_ = pivot_.data();
  UChar* pivot_end_ = pivot_.data();
  bool drained_ = false;
  bool invalid_ = false;
  bool finished_ = false;
};

}  // namespace

Result<std::string> encoding_named(const std::string& name) {
  const Converter converter = open_converter(name);
  if (name.empty() || converter.getAlias() == nullptr) {
    return invalid_parameter(
        "--encoding", fmt::format("must be an encoding such as gbk, windows-1252 or utf-16, not {}",
                                  excerpt(name)));
  }
  UErrorCode status = U_ZERO_ERROR;
  return ucnv_getName(converter.getAlias(), &status);
}

std::unique_ptr<Bytes> decoded(std::unique_ptr<Bytes> bytes, const std::string& encoding) {
  if (encoding == kUtf8) return bytes;
  return std::make_unique<DecodedBytes>(std::move(bytes), encoding);
}

std::string encoded(std::string_view text, const std::string& encoding, bool starts_file) {
  const auto convert = [&](std::string_view utf8) {
    const auto wide = icu::UnicodeString::fromUTF8({utf8.data(), static_cast<int>(utf8.size())});
    std::string bytes(wide.extract(0, wide.length(), nullptr, 0, encoding.c_str()), '\0');
    wide.extract(0, wide.length(), bytes.data(), bytes.size(), encoding.c_str());
    return bytes;
  };
  const std::size_t mark_bytes = 2 * convert("a").size() - convert("aa").size();
  return convert(text).erase(0, starts_file ? 0 : mark_bytes);
}

}  // namespace orderbase::importer
