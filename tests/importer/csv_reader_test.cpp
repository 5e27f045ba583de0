#include "importer/rows/csv_reader.h"

#include <fstream>
#include <random>

#include <gmock/gmock.h>

#include "base/expectations.h"
#include "importer/input/encoding.h"

namespace orderbase::importer {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::StartsWith;

struct Record {
  std::uint64_t line;
  std::string text;
  Lines cells;
};

Result<std::vector<Record>> read_all(const std::string& text, std::string_view delimiter = ",") {
  const File file = must(temporary_file());
  std::ofstream(path_of(file), std::ios::binary) << text;
  CsvReader reader(must(TextBuffer::open({.path = path_of(file)}, std::string(kUtf8), {})),
                   delimiter, nullptr);
  std::vector<Record> records;
  while (const std::optional<Row> row = TRY(reader.next())) {
    records.push_back({row->line(), row->text});
    for (std::size_t i = 0; i < row->cells.size(); ++i)
      records.back().cells.emplace_back(row->cells[i]);
  }
  return records;
}

std::string refusal(const std::string& text) {
  const auto records = read_all(text);
  return records ? "accepted" : records.error().message;
}

TEST(CsvReader, KeepsTheLineAndTextOfEachRecordWithAnyLineEnd) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string tall = "\"x" + end + end + "y\",\"say \"\"hi\"\"\"";
    EXPECT_THAT(read_all("\xEF\xBB\xBF\"a\",b" + end + end + tall + end + " 1 ,").value(),
                ElementsAre(FieldsAre(1, "\"a\",b", ElementsAre("a", "b")),
                            FieldsAre(3, tall, ElementsAre("x" + end + end + "y", "say \"hi\"")),
                            FieldsAre(6, " 1 ,", ElementsAre("1", ""))));
  }
}

TEST(CsvReader, CountsALineEndThatStraddlesTwoReadsOnce) {
  for (const std::size_t length : {131'070U, 131'071U, 131'072U}) {
    const auto records = read_all(std::string(length, 'a') + "\r\nb\r\n").value();
    ASSERT_EQ(records.size(), 2U);
    EXPECT_EQ(records[1].line, 2U);
  }
}

TEST(CsvReader, TakesARunOfSpacesAsOneDelimiter) {
  EXPECT_THAT(read_all("  a   \"b c\" \"\"  d \n", kSpaces).value().at(0).cells,
              ElementsAre("a", "b c", "", "d"));
}

TEST(CsvReader, TakesAQuoteInsideAnUnquotedCellAsText) {
  EXPECT_THAT(read_all("a,12\" pizza\nb,c\n").value().at(0).cells, ElementsAre("a", "12\" pizza"));
}

TEST(CsvReader, TakesAQuoteThatEndsNoCellAsText) {
  EXPECT_THAT(read_all(R"("say "hi" twice" ,"Big" mug,5)").value().at(0).cells,
              ElementsAre(R"(say "hi" twice)", R"("Big" mug)", "5"));
}

TEST(CsvReader, ReadsBackAnyCellsThatWereQuoted) {
  constexpr std::string_view kAlphabet = "\"\"\",; \t\r\nab";
  std::mt19937 random(1);
  for (const std::string delimiter : {",", ";", " ", "§", "，"}) {
    std::string text;
    std::vector<Lines> written(300, Lines{"a"});
    for (Lines& cells : written) {
      text += "a";
      while (random() % 4 != 0) {
        std::string& cell = cells.emplace_back();
        while (random() % 5 != 0) cell += kAlphabet[random() % kAlphabet.size()];
        text += delimiter + quoted_cell(cell);
      }
      text += random() % 2 == 0 ? "\n" : "\r\n";
    }
    std::vector<Lines> read;
    for (const Record& record : must(read_all(text, delimiter))) read.push_back(record.cells);
    EXPECT_EQ(read, written);
  }
}

TEST(CsvReader, RefusesAnOpenQuoteAtItsLine) {
  EXPECT_THAT(refusal("a,b\n1,\"x\n2,y\n"), StartsWith("line 2: a quote"));
  EXPECT_THAT(refusal("a,b\n1,\"x"), StartsWith("line 2: a quote"));
  // The next row's quotes close these cells, which leaves the right number of cells.
  EXPECT_THAT(refusal("a,b,c\n1,\"x,5\n2,\"y\",6\n"), StartsWith("line 2: a quote"));
  EXPECT_THAT(refusal("a,b,c\n1,\"x,5\n2,\",y\",6\n"), StartsWith("line 2: a quote"));
  EXPECT_THAT(refusal("a,b\n1,\"a \"b\" c\n2,d\n"), StartsWith("line 2: a quote"));
}

TEST(CsvReader, RefusesWhatIsNotUtf8AtItsLine) {
  EXPECT_THAT(refusal("a,b\ncaf\xE9,1\n"), StartsWith("line 2: this is not UTF-8"));
  EXPECT_THAT(refusal(std::string("a\0,\0b\0", 6)), StartsWith("line 1: this is not UTF-8"));
}

TEST(CsvReader, RefusesRecordsPastItsLimits) {
  const std::string half(kMaxRowBytes / 2 + 1, 'x');
  EXPECT_THAT(refusal(half + half), HasSubstr("limited to 5 MiB"));
  EXPECT_THAT(refusal("\"" + half + "\n" + half + "\""), HasSubstr("within 5 MiB"));
  EXPECT_THAT(refusal(std::string(kMaxColumns, ',')), HasSubstr("10000 cells"));
  EXPECT_EQ(refusal(std::string(kMaxColumns - 1, ',')), "accepted");
}

}  // namespace
}  // namespace orderbase::importer
