#include "importer/import_fixture.h"
#include "importer/rejects_file.h"

namespace orderbase::importer {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

class Rejects : public ImportTest {
 protected:
  ImportResult load_fixed(std::string_view wrong, std::string_view right) const {
    std::string text = read("rejects.csv");
    return load(text.replace(text.rfind(wrong), wrong.size(), right));
  }
};

TEST_F(Rejects, CanBeFixedAndImportedWithTheSameOptions) {
  user_options.columns[Field::kRef] = "1";
  user_options.defaults[Field::kStatus] = "paid";
  const ImportResult result =
      load("no,item,qty,price,status\n1,\"a,\nb\",1,2,\n1,c,one,3,\n2,d,1,4,paid\n4,f\n");
  EXPECT_EQ(result.rows, 4U);
  EXPECT_EQ(result.rejected, 3U);
  const std::string header =
      "rejected_file,rejected_line,rejected_reason,rejected_context,no,item,qty,price,status\n";
  EXPECT_THAT(read("rejects.csv"), StartsWith(header));
  EXPECT_THAT(read("rejects.csv"),
              HasSubstr("in.csv\",2,\"line 4: item.quantity \"\"one\"\" is not"));

  EXPECT_EQ(load_fixed(",one,", ",1,").created, 1U);
  EXPECT_THAT(stored(), ElementsAre("2 guest 4 1", "1 guest 5 2"));
  EXPECT_EQ(orders().at(1).detail, "");
  EXPECT_THAT(read("rejects.csv"), EndsWith("but this row has 2 cells\",\"decimal=point\",4,f\n"));
  EXPECT_EQ(load_fixed(",4,f\n", ",4,f,1,1,\n").rejected, 0U);
  EXPECT_EQ(read("rejects.csv"), header);
}

TEST_F(Rejects, KeepTheNotationAndTheMadeUpRefsOfTheirSource) {
  load("date;amount;status;\n13/04/2024;2,5;paid;\n03/04/2024;1.200;lost;\n");
  const std::string rejects = read("rejects.csv");
  EXPECT_EQ(load_fixed("lost", "paid").totals.at("USD"), Decimal(1200));
  EXPECT_THAT(times(), ElementsAre("2024-04-03T00:00", "2024-04-13T00:00"));

  write("rejects.csv", rejects + "\n");
  EXPECT_EQ(load_fixed("lost", "Paid").exists, 1U);
}

TEST_F(Rejects, HoldNoFormulaAndStillReadBackAsTheyWere) {
  load("ref,amount,@note,more\n1,x,=1+1,'=2\n2,-5x,,+44 20\n");
  EXPECT_THAT(read("rejects.csv"), HasSubstr("\"'@note\""));
  EXPECT_THAT(read("rejects.csv"), HasSubstr(R"("1","x","'=1+1","''=2")"));
  EXPECT_THAT(read("rejects.csv"), HasSubstr(R"("2","'-5x","","+44 20")"));
  load_fixed("\"x\"", "5");
  EXPECT_EQ(orders().at(0).detail, R"({"@note":"=1+1","more":"'=2"})");
}

TEST_F(Rejects, OfJsonAreJsonLines) {
  load("[{\"ref\":1,\n\"amount\":\"x\"},\n{\"ref\":2,\"amount\":2,},{\"ref\":3,\"amount\":3}]");
  EXPECT_THAT(read("rejects.csv"), HasSubstr(R"("rejected_row":{"ref":1, "amount":"x"}})"));
  EXPECT_EQ(load_fixed("\"x\"", "1").created, 1U);
  EXPECT_EQ(load_fixed("2,}", "2}").created, 1U);
  EXPECT_THAT(stored(), ElementsAre("3 guest 3 0", "1 guest 1 0", "2 guest 2 0"));
  EXPECT_EQ(orders().at(2).detail, "");
}

TEST_F(Rejects, OfJsonStillLackTheMemberThatTheyWereRejectedFor) {
  user_options.columns[Field::kItemSku] = "lines[].code";
  load(R"([{"ref":1,"date":"2025-01-01","total":5,"lines":[{"code":"a"}]},{"ref":2,"total":5}])");
  EXPECT_THAT(load(read("rejects.csv")).first_reasons,
              ElementsAre(HasSubstr("created_at is empty")));
  EXPECT_EQ(load_fixed(R"("ref":2)", R"("ref":2,"date":"2025-01-02")").created, 1U);
}

TEST_F(Rejects, AFixInAnotherNotationDoesNotChangeItsNeighbours) {
  load("ref;date;amount\n1;13/04/2024;2,50\n2;x;7,50\n3;y;1.200\n4;03/04/2024;z\n");
  const auto fixed = [&](std::string_view wrong, std::string_view right) {
    std::string text = read("rejects.csv");
    return text.replace(text.rfind(wrong), wrong.size(), right);
  };
  EXPECT_THAT(refusal(fixed("7,50", "7.50")), HasSubstr("--decimal"));
  EXPECT_THAT(refusal(fixed(";x;", ";04/14/2024;")), HasSubstr("--date-order"));
}

TEST_F(Rejects, AreInTheirSourcesEncodingAndNeedNoHeaderOfItsOwn) {
  user_options.encoding = must(encoding_named("utf-16"));
  user_options.has_header = false;
  user_options.delimiter = " ";
  user_options.columns = {{Field::kRef, "1"}, {Field::kBuyer, "2"}, {Field::kAmount, "3"}};
  const auto wide = [&](std::string_view text) {
    return encoded(text, user_options.encoding, false);
  };
  load(encoded("1  张三 xx\n 2  bob  yy\n", user_options.encoding, true));
  EXPECT_EQ(load_fixed(wide("xx"), wide("5")).rejected, 1U);
  EXPECT_THAT(stored(), ElementsAre("1 张三 5 0"));
}

TEST_F(Rejects, OfFilesWithOtherHeadersGetAFileEach) {
  load(must(plan_files({write("a.csv", "ref,amount\n1,x\n"), write("b.csv", "amount,ref\ny,2\n"),
                        write("c.csv", "ref,amount\n3,z\n")})));
  EXPECT_THAT(read("rejects.csv"), testing::AllOf(HasSubstr(",1,x\n"), EndsWith(",3,z\n")));
  EXPECT_THAT(read("rejects-2.csv"), EndsWith(",y,2\n"));
}

TEST_F(Rejects, NeverReplaceASource) {
  const Plan planned = must(plan("ref,amount\n1,x\n"));
  std::filesystem::create_symlink(folder / "in.csv", folder / "link.csv");
  EXPECT_TRUE(mentions(check_rejects_path(folder / "link.csv", planned), "would overwrite"));
  EXPECT_TRUE(mentions(check_rejects_path(folder / "no/such.csv", planned), "cannot be written"));

  load(planned);
  const std::string first = read("rejects.csv");
  load(must(plan_files({folder / "rejects.csv"})));
  EXPECT_EQ(read("rejects.csv"), first);
  EXPECT_THAT(read("rejects-2.csv"), EndsWith(",1,x\n"));
}

}  // namespace
}  // namespace orderbase::importer
