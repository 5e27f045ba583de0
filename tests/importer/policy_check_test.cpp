#include "importer/policy_check.h"

#include <atomic>

#include "importer/import_fixture.h"

namespace orderbase::importer {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class ConcurrentPolicyCheck : public ImportTest {
 protected:
  void set_floor(const std::string& party) const {
    must(store->change_policy(Rule{.name = "floor", .party = party, .min_balance = Decimal()}));
  }

  void close_books() const {
    must(store->change_policy(CloseBooks{must(parse_time("2025-02-01T00:00:00Z", "time"))}));
  }

  std::string violation(const Plan& planned) {
    const auto find_stored = [this](const Command& command) -> Result<std::optional<Order>> {
      ++lookups;
      const auto& create = std::get<CreateOrder>(command);
      const OrderFilter filter{.buyer = create.buyer, .seller = create.seller, .ref = create.ref};
      const OrderPage page = TRY(store->list({.filter = filter}));
      return page.orders.empty() ? std::nullopt : std::optional(page.orders.front());
    };
    const PolicyCheckOptions options{.stored_refs = store.get(), .find_stored = find_stored};
    return must(find_violation(planned, *must(store->policy()), options)).value_or("none");
  }

  std::string violation(const std::string& rows) { return violation(must(plan(header + rows))); }

  std::string header = "ref,buyer,date,amount,status\n";
  std::atomic<int> lookups = 0;
};

TEST_F(ConcurrentPolicyCheck, NamesTheFirstRowThatDebitsARuledAccount) {
  set_floor("ann");
  const std::string harmless =
      "1,bo,2025-01-01,5,paid\n2,ann,2025-01-01,5,pending\n3,ann,2025-01-01,-9,paid\n";
  EXPECT_EQ(violation(harmless), "none");
  const std::string rows = harmless + "4,ann,2025-01-01,7,paid\n5,ann,2025-01-01,8,paid\n";
  EXPECT_THAT(violation(rows), HasSubstr(R"(in.csv: line 5: this takes 7 USD from the account )"
                                         R"("ann", which the rule "floor" keeps at 0 or more)"));
  user_options.overrides = true;
  EXPECT_EQ(violation(rows), "none");
  EXPECT_EQ(load(header + rows).created, 5U);
}

TEST_F(ConcurrentPolicyCheck, SeesHoldsAndLegs) {
  set_floor("shelf");
  user_options.constants[Field::kLegs] = R"([{"name":"s","from":"shelf","to":"sold","amount":1}])";
  EXPECT_EQ(violation("1,ann,2025-01-01,5,pending\n"), "none");
  user_options.constants[Field::kHold] = "true";
  EXPECT_THAT(violation("1,ann,2025-01-01,5,pending\n"), HasSubstr(R"(account "shelf")"));
}

TEST_F(ConcurrentPolicyCheck, ClosedBooksStopOnlyWhatPostsAndCannotBeOverridden) {
  close_books();
  user_options.overrides = true;
  const std::string harmless = "1,ann,2025-01-31,5,pending\n2,ann,2025-02-01,5,paid\n";
  EXPECT_EQ(violation(harmless), "none");
  EXPECT_THAT(violation(harmless + "3,ann,2025-01-31,5,paid\n"),
              AllOf(HasSubstr("line 4"), HasSubstr(R"("ann")"), HasSubstr("before 2025-02-01")));
}

TEST_F(ConcurrentPolicyCheck, ARepeatPassesWithoutAReadOfEachOrder) {
  const std::string rows = "1,ann,2025-01-01,5,paid\n2,ann,2025-01-02,5,paid\n";
  load(header + rows);
  close_books();
  set_floor("ann");
  EXPECT_EQ(violation(rows), "none");
  EXPECT_EQ(lookups, 0);
  EXPECT_EQ(load(header + rows).exists, 2U);
  EXPECT_THAT(violation(rows + "3,ann,2025-03-01,5,paid\n"), HasSubstr("line 4"));
}

TEST_F(ConcurrentPolicyCheck, TellsTheBuyersOfOneNumberApart) {
  user_options.refs_per_buyer = true;
  const std::string rows = "1,ann,2025-01-01,5,paid\n1,bo,2025-01-01,5,paid\n";
  load(header + rows);
  close_books();
  EXPECT_EQ(violation(rows), "none");
  EXPECT_THAT(violation(rows + "1,cy,2025-01-01,5,paid\n"), HasSubstr(R"("cy")"));
}

TEST_F(ConcurrentPolicyCheck, AnUpdateIsJudgedByWhatItChanges) {
  load(header + "1,ann,2025-01-01,5,paid\n");
  close_books();
  user_options.update = true;
  header = "ref,buyer,amount,status,updated at\n";
  EXPECT_EQ(violation("1,ann,5,shipped,2025-01-05\n"), "none");
  EXPECT_THAT(violation("1,ann,5,cancelled,2025-01-05\n"), HasSubstr("closed before"));
  EXPECT_EQ(violation("1,ann,5,cancelled,2025-02-05\n"), "none");
  set_floor("shop");
  EXPECT_THAT(violation("1,ann,5,cancelled,2025-02-05\n"), HasSubstr(R"(account "shop")"));
  EXPECT_EQ(violation("2,ann,5,cancelled,2025-02-05\n"), "none");
}

TEST_F(ConcurrentPolicyCheck, AnUpdateWithoutAStatusSettlesOnlyNewOrders) {
  load(header + "1,ann,2025-01-01,5,pending\n");
  set_floor("ann");
  user_options.update = true;
  header = "ref,buyer,amount\n";
  EXPECT_EQ(violation("1,ann,6\n"), "none");
  EXPECT_THAT(violation("1,ann,6\n2,ann,6\n"), HasSubstr("line 3"));
}

TEST_F(ConcurrentPolicyCheck, ReadsNoFileWithoutAPolicy) {
  const Plan planned = must(plan(header + "1,ann,2025-01-01,5,paid\n"));
  std::filesystem::remove(folder / "in.csv");
  EXPECT_EQ(violation(planned), "none");
  close_books();
  EXPECT_FALSE(find_violation(planned, *must(store->policy()), {}));
}

}  // namespace
}  // namespace orderbase::importer
