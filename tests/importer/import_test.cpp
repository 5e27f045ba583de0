#include "importer/import.h"

#include <fstream>
#include <sstream>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "store/embedded/open.h"

namespace orderbase::importer {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using testing::UnorderedElementsAre;

// Imports into a real store.
class ImportTest : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directories(folder);
    store = embedded::open_store({.folder = folder / "store"}).value();
    options.choices.defaults[Field::kSymbol] = "USD";
  }

  void TearDown() override {
    store.reset();
    std::filesystem::remove_all(folder);
  }

  Result<Import> prepare(std::string_view text) {
    std::ofstream(options.file, std::ios::binary) << text;
    return Import::prepare(options);
  }

  Summary load(std::string_view text) { return prepare(text).value().run(*store).value(); }

  std::string refusal(std::string_view text) {
    const Result<Import> prepared = prepare(text);
    return prepared ? "accepted" : prepared.error().message;
  }

  std::vector<Order> orders(const std::string& party = "shop") const {
    const ListQuery query{.filter = {.party = party}, .direction = Direction::kOldestFirst};
    return store->list(query).value().orders;
  }

  // "ref buyer amount items" for each.
  std::vector<std::string> stored(const std::string& party = "shop") const {
    std::vector<std::string> lines;
    for (const Order& order : orders(party)) {
      lines.push_back(fmt::format("{} {} {} {}", order.ref.value_or(""), order.buyer,
                                  order.amount.to_string(), order.items.size()));
    }
    return lines;
  }

  static std::vector<std::string> item_details(const Order& order) {
    std::vector<std::string> details;
    for (const Item& item : order.items) details.emplace_back(item.detail);
    return details;
  }

  std::string rejects() const {
    return (std::ostringstream() << std::ifstream(folder / "rejects.csv").rdbuf()).str();
  }

  std::filesystem::path folder = testing::TempDir() + fmt::format("import_test_{}", getpid());
  Options options{.file = folder / "in.csv", .rejects = folder / "rejects.csv", .batch_orders = 2};
  std::unique_ptr<Store> store;
};

TEST_F(ImportTest, FoldsItemRowsAndCreatesNothingTheSecondTime) {
  const std::string text =
      " INVOICE_NO ;Stock Code;qty;Unit-Price;Customer ID\n"
      "1;a;2;1.25;ann\n;;;;\n1;b;1;0.50;ann\n\n2;a;-1;1.25;\n3;c;3;\" 2 \";bob\n";
  const Summary first = load(text);
  EXPECT_EQ(first.rows, 4U);
  EXPECT_EQ(first.created, 3U);
  EXPECT_EQ(first.totals.at("USD").to_string(), "7.75");
  EXPECT_THAT(stored(), ElementsAre("1 ann 3.00 2", "2 guest -1.25 1", "3 bob 6 1"));
  EXPECT_EQ(orders().at(0).status(), "completed");

  const Summary second = load(text);
  EXPECT_EQ(second.created, 0U);
  EXPECT_EQ(second.exists, 3U);
  EXPECT_EQ(second.totals, first.totals);
}

TEST_F(ImportTest, KnowsChineseColumnNames) {
  options.timezone = TimeZone::named("Asia/Shanghai").value();
  load("订单号,买家,卖家,金额,币种,下单时间\n甲1,张三,茶庄,88.00,CNY,2025-03-01 08:00:00\n");
  EXPECT_THAT(stored("茶庄"), ElementsAre("甲1 张三 88.00 0"));
  EXPECT_EQ(format_time(orders("茶庄").at(0).created_at), "2025-03-01T00:00:00.000Z");
}

TEST_F(ImportTest, ContinuationRowsMayLeaveTheOrdersCellsBlank) {
  load(
      "Name,Email,Total,Refunded Amount,Financial Status,City,Lineitem name,Size\n"
      "#1,a@example.com,30.00,5.00,PAID,Oslo,Hat,M\n#1,,,,,,Scarf,L\n,,,,,,Sock,\n");
  EXPECT_THAT(stored(), ElementsAre("#1 a@example.com 30.00 3"));
  const Order order = orders().at(0);
  EXPECT_EQ(order.status(), "paid");
  EXPECT_EQ(order.settled().to_string(), "25.00");
  EXPECT_EQ(order.detail, R"({"City":"Oslo"})");
  EXPECT_THAT(item_details(order), ElementsAre(R"({"Size":"M"})", R"({"Size":"L"})", ""));
}

TEST_F(ImportTest, TheFirstTimeWinsAndAnotherStaysWithItsItem) {
  load("ref,date,sku,amount\n1,2025-01-01 10:00,a,5\n1,2025-01-01 10:01,b,5\n");
  EXPECT_EQ(format_time(orders().at(0).created_at), "2025-01-01T10:00:00.000Z");
  EXPECT_THAT(item_details(orders().at(0)), ElementsAre("", R"({"date":"2025-01-01 10:01"})"));
}

TEST_F(ImportTest, RowsThatDisagreeOnAnythingElseAreRejected) {
  const Summary summary = load("ref,status,sku,amount\n1,paid,a,5\n1,cancelled,b,5\n");
  EXPECT_EQ(summary.rejected, 2U);
  EXPECT_THAT(summary.first_reasons, ElementsAre(StartsWith("line 3: status is \"cancelled\"")));
  EXPECT_THAT(stored(), IsEmpty());
}

TEST_F(ImportTest, ABasketFromTwoSellersIsTwoOrders) {
  load("ref,buyer,seller,qty,price\n1,ann,x,1,2\n1,ann,y,1,30\n1,ann,x,1,4\n");
  EXPECT_THAT(stored("x"), ElementsAre("1 ann 6 2"));
  EXPECT_THAT(stored("y"), ElementsAre("1 ann 30 1"));
  EXPECT_THAT(refusal("ref,seller,qty,price,total\n1,x,1,2,5\n1,y,1,3,5\n"),
              HasSubstr("the total of several sellers"));
}

TEST_F(ImportTest, TwoBuyersAreTwoOrdersUnlessTheRowsAreItems) {
  EXPECT_EQ(load("ref,buyer,sku,amount\n1,ann,a,5\n1,Ann,b,5\n").rejected, 2U);
  load("ref,buyer,amount\n1,ann,5\n1,bob,6\n");
  EXPECT_THAT(stored(), ElementsAre("1 ann 5 0", "1 bob 6 0"));
}

TEST_F(ImportTest, ScatteredRowsAreFoldedOrElseStopTheImport) {
  const std::string text = "ref,qty,price\n1,1,1\n2,1,20\n1,1,2\n3,1,x\n1,1,4\n3,1,5\n";
  EXPECT_EQ(load(text).rejected, 2U);
  EXPECT_THAT(stored(), UnorderedElementsAre("1 guest 7 3", "2 guest 20 1"));
  options.max_held_bytes = 500;
  EXPECT_THAT(refusal(text), HasSubstr("Sort the file by order number"));
}

TEST_F(ImportTest, EqualRowsWithoutANumberStayTwoOrders) {
  EXPECT_EQ(load("buyer,amount\nann,5\nann,5\n").created, 2U);
  EXPECT_EQ(load("buyer,amount\r\n\r\nann,5\r\nann,5").exists, 2U);
  EXPECT_EQ(load("buyer,amount\nann,5\nann,6\n").created, 2U);
}

TEST_F(ImportTest, WhatCannotBeToldStopsItAndNamesTheOption) {
  EXPECT_THAT(refusal("ref,Amount,Total\n1,2,3\n"),
              AllOf(HasSubstr(R"("Amount" and "Total")"), HasSubstr("--map amount=")));
  EXPECT_THAT(refusal("ref,price\n1,2\n"), HasSubstr("no column gives the amount"));
  EXPECT_THAT(refusal("ref,sku,amount\n1,a,2\n1,b,3\n"), HasSubstr("--map item.total="));
  EXPECT_THAT(refusal("ref,qty,price,amount\n1,1,2,2\n1,1,2,2\n"), HasSubstr("--map item.total="));
  EXPECT_THAT(refusal("\n"), HasSubstr("in.csv: the file is empty"));
  options.choices.defaults.clear();
  EXPECT_THAT(refusal("ref,amount\n1,2\n"), HasSubstr("--set symbol="));
  options.choices.columns[Field::kBuyer] = "payer";
  EXPECT_THAT(refusal("ref,amount\n1,2\n"), HasSubstr(R"(no column "payer")"));
}

TEST_F(ImportTest, ChoicesOverrideTheUsualNames) {
  options.choices.columns = {
      {Field::kItemTotal, "amount"}, {Field::kBuyer, "5"}, {Field::kType, ""}};
  options.choices.constants[Field::kSeller] = "outlet";
  load("ref,Amount,seller,type,who,who\n1,2,x,gift,ann,a\n1,3,x,gift,ann,a\n");
  EXPECT_THAT(stored("outlet"), ElementsAre("1 ann 5 2"));
  EXPECT_EQ(orders("outlet").at(0).detail, R"j({"seller":"x","type":"gift","who (6)":"a"})j");
}

TEST_F(ImportTest, ARowWithAStrayDelimiterRejectsTheOrderThatItMayBelongTo) {
  const Summary summary = load("item,ref,qty,price\nHat,A,1,2\nScarf, red,A,1,3\nHat,B,1,2\n");
  EXPECT_EQ(summary.rejected, 2U);
  EXPECT_THAT(stored(), ElementsAre("B guest 2 1"));
}

TEST_F(ImportTest, TotalsAreRejectedAndRepeatedHeadersSkipped) {
  const Summary summary = load("ref,amount\n1,2\nref,amount\n2,3\nTotal,5\n,5\n");
  EXPECT_EQ(summary.rows, 5U);
  EXPECT_EQ(summary.skipped, 1U);
  EXPECT_EQ(summary.rejected, 2U);
  EXPECT_THAT(stored(), ElementsAre("1 guest 2 0", "2 guest 3 0"));
}

TEST_F(ImportTest, AFooterIsRejectedAloneWhateverItIsCalled) {
  const std::string items = "ref,buyer,item,line total\n1,ann,a,7\n2,bob,b,2\n,,Total Care,3\n";
  for (const char* footer : {",,Total,12", ",,Everything,12.0", "Total (2),,,99", "Summe,,,12"}) {
    const Summary summary = load(items + footer);
    EXPECT_THAT(summary.first_reasons, ElementsAre(StartsWith("line 5: this looks like a row of")))
        << footer;
    EXPECT_EQ(summary.rejected, 1U) << footer;
    EXPECT_THAT(stored(), ElementsAre("1 ann 7 1", "2 bob 5 2")) << footer;
  }
}

TEST_F(ImportTest, RowsThatAddUpByChanceAreNoFooters) {
  EXPECT_EQ(load("ref,amount\n1,2\n2,3\n3,5\n").created, 3U);
  EXPECT_EQ(load("ref,buyer,amount\n4,ann,2\n5,bob,3\n6,cy,5\n").created, 3U);
  EXPECT_EQ(load("ref,item,line total\n7,a,2\n,b,2\n,c,4\n").totals.at("USD").to_string(), "8");
}

TEST_F(ImportTest, AMisshapenRowUnderMergedCellsRejectsItsWholeOrder) {
  EXPECT_EQ(load("ref,buyer,item,qty,price\n1,ann,a,1,2\n,b,1,3\n,,c,1,4\n2,bob,a,1,5\n").rejected,
            3U);
  EXPECT_EQ(load("item,ref,qty,price\na,3,1,2\nb, red,,1,3\nc,,1,4\n").rejected, 3U);
  EXPECT_THAT(stored(), ElementsAre("2 bob 5 1"));
}

TEST_F(ImportTest, ScatteredRowsPutTheAmountInDoubtAsAdjacentOnesDo) {
  const std::string basket = "ref,seller,qty,price,total\n1,x,1,2,5\n2,x,1,9,9\n1,y,1,3,5\n";
  EXPECT_THAT(refusal(basket), HasSubstr("the total of several sellers"));
  EXPECT_THAT(refusal("ref,qty,price,amount\n1,1,2,2\n2,1,9,9\n1,1,2,2\n"),
              HasSubstr("--map item.total="));
  options.choices.columns[Field::kAmount] = "";
  EXPECT_EQ(load(basket).totals.at("USD").to_string(), "14");
}

TEST_F(ImportTest, ARefundThatMayBeTheItemsOrTheBasketsStopsTheImport) {
  EXPECT_THAT(refusal("ref,seller,qty,price,refunded\n1,x,1,2,2\n1,y,1,3,2\n"),
              AllOf(HasSubstr("several sellers"), HasSubstr("--map refunded=")));
  const std::string lines = "ref,qty,price,refunded\n1,1,6,2\n1,1,6,2\n1,1,6,\n";
  EXPECT_THAT(refusal(lines), HasSubstr("--map item.refunded="));
  options.choices.columns[Field::kItemRefunded] = "refunded";
  load(lines);
  EXPECT_EQ(orders().at(0).settled().to_string(), "14");
}

TEST_F(ImportTest, ARefundRepeatedBesideTheOrdersAmountCountsOnce) {
  load("ref,qty,price,total,refunded\n1,1,6,12,2\n1,1,6,12,2\n");
  EXPECT_EQ(orders().at(0).settled().to_string(), "10");
}

TEST_F(ImportTest, WithoutItemsACopyOfARowIsSkippedAndAnotherRowRejected) {
  const Summary summary = load(
      "ref,date,amount\n1,2025-01-01,7\n1,2025-02-01,7\n2,2025-01-01,3\n3,2025-01-01,4\n2,2025-01-"
      "01,3\n");
  EXPECT_EQ(summary.rows, 5U);
  EXPECT_EQ(summary.rejected, 2U);
  EXPECT_EQ(summary.skipped, 1U);
  EXPECT_THAT(stored(), UnorderedElementsAre("2 guest 3 0", "3 guest 4 0"));
}

TEST_F(ImportTest, RowsAgreeByValueNotBySpelling) {
  load("ref,sku,amount,status\n1,a,7,Paid\n1,b,7.0,paid\n");
  EXPECT_THAT(stored(), ElementsAre("1 guest 7 2"));
}

TEST_F(ImportTest, AStatusThatEveryRowWouldGetMustBeTheStores) {
  options.lifecycle = Lifecycle::define({{.name = "open"}}, "open").value();
  EXPECT_EQ(refusal("ref,amount\n1,2\n"), "accepted");
  options.store_has_this_lifecycle = true;
  EXPECT_THAT(refusal("ref,amount\n1,2\n"), HasSubstr(R"(one of open, not "completed")"));
  EXPECT_EQ(refusal("ref,amount,status\n1,2,open\n"), "accepted");
  options.choices.constants[Field::kStatus] = "Open";
  EXPECT_EQ(refusal("ref,amount\n1,2\n"), "accepted");
}

TEST_F(ImportTest, AnOrderPastTheLimitsIsRejectedAlone) {
  std::string text = "ref,item,qty,price\n";
  for (int item = 0; item < 10'001; ++item) text += "many,a,1,1\n";
  text += fmt::format("large,{},1,1\nfine,a,1,1\n", std::string(1'100'000, 'x'));
  EXPECT_EQ(load(text).rejected, 10'002U);
  EXPECT_THAT(stored(), ElementsAre("fine guest 1 1"));
}

TEST_F(ImportTest, RejectsCanBeFixedAndImportedWithTheSameOptions) {
  options.choices.columns[Field::kRef] = "1";
  const Summary summary =
      load("no,item,qty,price,status\n1,\"a,\nb\",1,2,\n1,c,one,3,\n2,d,1,4,\n3,e,1,5,lost\n4,f\n");
  EXPECT_EQ(summary.rows, 5U);
  EXPECT_EQ(summary.rejected, 4U);
  EXPECT_THAT(stored(), ElementsAre("2 guest 4 1"));

  std::string fixed = rejects();
  EXPECT_THAT(fixed, StartsWith("rejected_line,rejected_reason,no,item,qty,price,status\n"
                                "2,\"line 4: item.quantity \"\"one\"\" is not"));
  fixed.replace(fixed.find(",one,"), 5, ",1,");
  fixed.replace(fixed.find(",lost\n"), 5, ",paid");
  EXPECT_EQ(load(fixed).created, 2U);
  EXPECT_THAT(stored(), ElementsAre("2 guest 4 1", "1 guest 5 2", "3 guest 5 1"));
  EXPECT_EQ(orders().at(1).detail, "");
  EXPECT_EQ(rejects(),
            "rejected_line,rejected_reason,no,item,qty,price,status\n"
            "6,\"line 6: the header has 5 cells, but this row has 2\",4,f\n");
}

TEST_F(ImportTest, RejectsNeverOverwriteTheInput) {
  options.rejects = folder / "link.csv";
  std::filesystem::create_symlink(options.file, folder / "link.csv");
  EXPECT_THAT(refusal("ref,amount\n1,x\n"), HasSubstr("would overwrite"));
}

// Passes one batch on, as a connection does that then breaks.
class BreakingWriter : public OrderWriter {
 public:
  explicit BreakingWriter(OrderWriter& store) : store_(&store) {}

  void write(Batch batch, Done done) override {
    if (std::exchange(broken_, true)) return done(Error{ErrorCode::kUnavailable, "broken"});
    store_->write(std::move(batch), std::move(done));
  }

 private:
  OrderWriter* store_;
  bool broken_ = false;
};

TEST_F(ImportTest, AFailureStopsTheRunAndRejectsNothing) {
  const Import job = prepare("ref,amount\n1,1\n2,1\n3,1\n4,1\n5,1\n").value();
  BreakingWriter writer(*store);
  const Result<Summary> stopped = job.run(writer);
  ASSERT_FALSE(stopped.has_value());
  EXPECT_EQ(stopped.error().message, "broken");
  EXPECT_EQ(rejects(), "rejected_line,rejected_reason,ref,amount\n");

  const Summary resumed = job.run(*store).value();
  EXPECT_EQ(resumed.exists, 2U);
  EXPECT_EQ(resumed.created, 3U);
}

}  // namespace
}  // namespace orderbase::importer
