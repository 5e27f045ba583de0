#include "json/document.h"

#include <gtest/gtest.h>

#include "base/expectations.h"
#include "json/writer.h"

namespace orderbase::json {
namespace {

std::string reread(std::string_view text, Limits limits = {}) {
  const auto document = Document::parse(text, limits);
  return document ? to_string(document->root()) : code_of(document);
}

std::string nested(std::size_t depth) {
  return std::string(depth, '[') + std::string(depth, ']');
}

// What reaches the sink from the member "rows", then what is left of the document.
Lines streamed(std::string_view text, Limits limits = {}) {
  Lines seen;
  const auto rest = Document::parse_streaming(text, "rows", limits, [&](const Result<Value>& row) {
    seen.push_back(row ? to_string(*row) : code_of(row));
    return Result<>();
  });
  seen.push_back(rest ? to_string(rest->root()) : code_of(rest));
  return seen;
}

TEST(Document, KeepsEveryDigitOfANumber) {
  for (const char* number :
       {"0", "-0", "12.50", "9007199254740993", "18446744073709551616", "1E+400", "1e-7",
        "99999999999999999999999999999999999999.999999999999999999"}) {
    const std::string in_array = std::string("[") + number + "]";
    EXPECT_EQ(reread(number), number);
    EXPECT_EQ(reread(in_array), in_array);
  }
}

TEST(Document, KeepsOrderAndDropsWhiteSpace) {
  EXPECT_EQ(reread(" {\"z\" : [ 1 , true, null ],\n\"\": { }, \"a\": \"x y\"}\r\n"),
            R"({"z":[1,true,null],"":{},"a":"x y"})");
}

TEST(Document, ResolvesEscapesInKeysAndStrings) {
  const Document document = must(Document::parse(R"({"\u5f20":"a\n\"\u0000\ud83d\uded2"})"));
  EXPECT_EQ(document.root().find("张").value().text(), std::string("a\n\"\0", 4) + "🛒");
}

TEST(Document, FindsMembersButNotTheirDescendants) {
  Document parsed = must(Document::parse(R"({"a":{"b":1},"c":false})"));
  const Value root = parsed.root();
  const Document moved = std::move(parsed);
  EXPECT_FALSE(root.find("b"));
  EXPECT_EQ(root.find("c").value().type(), Type::kBool);
  EXPECT_EQ(root.find("c").value().text(), "false");
}

TEST(Document, RefusesMalformedText) {
  for (const char* text : {"", " ", "{", "[1,]", "{\"a\":}", "{a:1}", "'a'", "01", "1.", "+1",
                           "NaN", "tru", "/**/1", "\"\n\"", "\"\xff\"", R"("\ud83d")", R"("\x")"}) {
    EXPECT_EQ(reread(text), "invalid_json") << text;
  }
}

TEST(Document, RefusesInputAfterTheValue) {
  for (const std::string& text : Lines{"{}{}", "{} x", "1 2", "[]]", std::string("{}\0", 3)}) {
    EXPECT_EQ(reread(text), "invalid_json") << text;
  }
}

TEST(Document, RefusesAKeyGivenTwice) {
  EXPECT_EQ(reread(R"({"a":1,"b":2,"a":1})"), "invalid_json");
  EXPECT_EQ(reread(R"([{"x":{"a":1,"\u0061":2}}])"), "invalid_json");
  EXPECT_EQ(reread(R"({"a":{"a":1},"b":{"a":2}})"), R"({"a":{"a":1},"b":{"a":2}})");
}

TEST(Document, FindsARepeatAmongVeryManyKeys) {
  std::string members;
  for (int i = 0; i < 100'000; ++i) members += "\"" + std::to_string(i) + "\":0,";
  EXPECT_EQ(code_of(Document::parse("{" + members + "\"new\":0}")), "ok");
  EXPECT_EQ(code_of(Document::parse("{" + members + "\"777\":0}")), "invalid_json");
}

TEST(Document, LimitsNesting) {
  EXPECT_EQ(reread(nested(32), {.max_depth = 32}), nested(32));
  EXPECT_EQ(reread(nested(33), {.max_depth = 32}), "invalid_json");
  EXPECT_EQ(reread(nested(1'000'000)), "invalid_json");
}

TEST(Document, LimitsSizeWithoutCountingWhiteSpaceOrEscapes) {
  const Limits limits{.max_bytes = 20};
  EXPECT_EQ(reread("[" + std::string(100, ' ') + R"("\u0061\u0062\u0063\u0064"])", limits),
            R"(["abcd"])");
  EXPECT_EQ(reread("\"" + std::string(21, 'x') + "\"", limits), "too_large");
  EXPECT_EQ(reread("[[],[],[],[],[],[],[],[],[],[],[],[]]", limits), "too_large");
}

TEST(Streaming, HandsOverElementsAndKeepsTheRest) {
  EXPECT_EQ(streamed(R"({"a":{"rows":[0]},"rows":[{"rows":[1.0]},2,"x",[]],"z":true})"),
            (Lines{R"({"rows":[1.0]})", "2", R"("x")", "[]",
                   R"({"a":{"rows":[0]},"rows":[],"z":true})"}));
}

TEST(Streaming, AnElementPastALimitSpoilsOnlyItself) {
  const std::string text = R"({"rows":[[[1]],[[[1]]],{"a":")" + std::string(50, 'x') + R"("},4]})";
  EXPECT_EQ(streamed(text, {.max_depth = 2, .max_bytes = 40}),
            (Lines{"[[1]]", "invalid_json", "too_large", "4", R"({"rows":[]})"}));
}

TEST(Streaming, TheSizeLimitIsForEachElement) {
  std::string rows = "12345";
  for (int i = 1; i < 100; ++i) rows += ",12345";
  Lines expected(100, "12345");
  expected.emplace_back(R"({"rows":[]})");
  EXPECT_EQ(streamed(R"({"rows":[)" + rows + "]}", {.max_bytes = 40}), expected);
}

TEST(Streaming, MalformedTextFailsTheWhole) {
  EXPECT_EQ(streamed(R"({"rows":[1,}]})").back(), "invalid_json");
  EXPECT_EQ(streamed(R"({"rows":[1]} x)").back(), "invalid_json");
  EXPECT_EQ(streamed(R"({"rows":[1],"rows":[2]})").back(), "invalid_json");
}

TEST(Streaming, TheSinkCanEndTheParse) {
  int calls = 0;
  const auto parsed =
      Document::parse_streaming(R"({"rows":[1,2,3]})", "rows", {}, [&](const Result<Value>&) {
        return ++calls == 2 ? invalid_parameter("rows", "is enough") : Result<>();
      });
  EXPECT_EQ(fault_of(parsed), "invalid_parameter rows");
  EXPECT_EQ(calls, 2);
}

TEST(Writer, WritesIdsAmountsAndTimesAsStrings) {
  std::string text;
  Writer out(text);
  out.begin_object().key("id").id(9'007'199'254'740'993).key("list").begin_array();
  out.decimal(decimal("12.50")).time(0).number(7).null().begin_object().end_object();
  out.end_array().key("on").boolean(true).end_object();
  EXPECT_EQ(text,
            R"({"id":"9007199254740993","list":["12.50","1970-01-01T00:00:00.000Z",7,null,{}],)"
            R"("on":true})");
}

TEST(Writer, AnyCharacterSurvivesAtAnyOffset) {
  for (int code = 0; code < 128; ++code) {
    for (std::size_t offset = 0; offset < 18; ++offset) {
      const std::string content = std::string(offset, 'a') + static_cast<char>(code) + "张 tail";
      std::string text;
      Writer(text).begin_object().escaped_key(content).string(content).end_object();
      ASSERT_EQ(must(Document::parse(text)).root().find(content).value().text(), content);
    }
  }
}

}  // namespace
}  // namespace orderbase::json
