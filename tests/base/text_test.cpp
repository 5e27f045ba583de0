#include "base/text.h"

#include <limits>

#include <gtest/gtest.h>

#include "base/bytes.h"
#include "base/expectations.h"

namespace orderbase {
namespace {

TEST(Name, IsOneTo255BytesOfAnyScript) {
  for (const std::string& name : Lines{"a", "张三", "🛒", "a b/c%d", std::string(255, 'x')}) {
    EXPECT_EQ(code_of(check_name(name, "buyer")), "ok") << name;
  }
}

TEST(Name, RefusesBadLengthsAndControlCharacters) {
  for (const std::string& name :
       Lines{"", std::string(256, 'x'), std::string(253, 'x') + "张", "a\nb", "a\tb", "\x1b[0m",
             "a\x7f", "a\xc2\x85", "\xc2\x9f", std::string("a\0b", 3), "\xff"}) {
    EXPECT_EQ(fault_of(check_name(name, "buyer")), "invalid_parameter buyer")
        << testing::PrintToString(name);
  }
}

TEST(Utf8, RefusesEveryKindOfMalformedSequenceAtAnyOffset) {
  for (const char* bytes : {"\x80", "\xc3", "\xe5\xbc", "\xc0\xaf", "\xe0\x80\xaf", "\xed\xa0\x80",
                            "\xf0\x80\x80\xaf", "\xf4\x90\x80\x80", "\xf8\x88\x80\x80\x80"}) {
    for (std::size_t offset = 0; offset < 20; ++offset) {
      EXPECT_FALSE(is_utf8(std::string(offset, 'a') + bytes)) << testing::PrintToString(bytes);
    }
  }
  EXPECT_TRUE(is_utf8("\xc2\x80\xe0\xa0\x80\xed\x9f\xbf\xee\x80\x80\xf4\x8f\xbf\xbf"));
}

TEST(Unsigned, IsDigitsAndNothingElse) {
  EXPECT_EQ(parse_unsigned("18446744073709551615"), std::numeric_limits<std::uint64_t>::max());
  for (const char* text : {"", "18446744073709551616", "-1", "+1", " 1", "1 ", "1.0", "0x1"}) {
    EXPECT_FALSE(parse_unsigned(text)) << text;
  }
}

TEST(Hex, ReadsWhatItWrites) {
  const std::string bytes("\x00\x7f\xab\xff", 4);
  EXPECT_EQ(to_hex(bytes), "007fabff");
  EXPECT_EQ(from_hex("007fabff"), bytes);
  for (const char* text : {"abc", "0g", "-1", "+1", " 1"}) EXPECT_FALSE(from_hex(text)) << text;
}

TEST(Hash, IsXxh3) {
  EXPECT_EQ(hash_of(""), 0x2d06800538d394c2U);
  EXPECT_EQ(hash_of("abc"), 0x78af5f94892f3950U);
  EXPECT_NE(hash_of("abc", 1), hash_of("abc"));
}

TEST(Excerpt, IsShortPrintableUtf8) {
  std::string long_text;
  for (int i = 0; i < 1000; ++i) long_text += "张";
  for (const std::string& text : Lines{long_text, "a" + long_text, "\x1b[2J\n", "\xff\xc2\x9b"}) {
    EXPECT_EQ(code_of(check_name(excerpt(text), "excerpt")), "ok");
  }
  EXPECT_NE(excerpt("shop").find("shop"), std::string::npos);
}

TEST(ErrorCode, HasItsPublishedNameAndStatus) {
  const std::vector<std::pair<int, Lines>> published = {
      {400, {"invalid_json", "invalid_parameter", "unsupported"}},
      {401, {"unauthorized"}},
      {403, {"forbidden"}},
      {404, {"not_found"}},
      {405, {"method_not_allowed"}},
      {409,
       {"ref_conflict", "version_conflict", "invalid_transition", "insufficient_funds",
        "refund_exceeds_amount", "too_many_versions"}},
      {410, {"cursor_expired"}},
      {413, {"too_large"}},
      {503, {"overloaded", "unavailable", "disk_full", "outcome_unknown"}}};
  for (const auto& [status, names] : published) {
    for (const std::string& name : names) {
      const ErrorCode code = error_code_named(name).value();
      EXPECT_EQ(name_of(code), name);
      EXPECT_EQ(http_status_of(code), status) << name;
    }
  }
  EXPECT_FALSE(error_code_named("teapot"));
}

TEST(Bytes, ReadsWhatItWroteAtTheExtremes) {
  std::string bytes;
  ByteWriter out(bytes);
  out.varint(std::numeric_limits<std::uint64_t>::max());
  out.signed_varint(std::numeric_limits<std::int64_t>::min());
  out.fixed(0x010203, 3);
  out.sized("text");
  ByteReader in(bytes);
  EXPECT_EQ(in.varint(), std::numeric_limits<std::uint64_t>::max());
  EXPECT_EQ(in.signed_varint(), std::numeric_limits<std::int64_t>::min());
  EXPECT_EQ(in.raw(3), "\x01\x02\x03");
  EXPECT_EQ(in.sized(), "text");
  EXPECT_TRUE(in.at_end());
}

TEST(Bytes, NeverReadsPastTheEnd) {
  EXPECT_THROW(ByteReader("\x80").varint(), MalformedBytes);
  EXPECT_THROW(ByteReader(std::string(11, '\xff')).varint(), MalformedBytes);
  EXPECT_THROW(ByteReader("\x05xyz").sized(), MalformedBytes);
  EXPECT_THROW(ByteReader("\x05xyz").count(), MalformedBytes);
}

}  // namespace
}  // namespace orderbase
