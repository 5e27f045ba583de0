// Damage to a store's files: every answer is right, or an error that names the file.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "kv/commit_log.h"
#include "kv/failures.h"
#include "kv/local_writer.h"
#include "store/embedded/backup/backup.h"
#include "store/embedded/keys.h"
#include "store/embedded/table_damage.h"
#include "store/harness/driver.h"

namespace orderbase::embedded {
namespace {

Options small_store(const Opening& opening) {
  return {.folder = opening.folder,
          .memory_bytes = 16 << 20,
          .clock = opening.clock,
          .tuning = {.page_bytes = 1000}};
}

// Follows a feed or an export to its end.
template <typename ReadPage>
Result<Lines> read_to_the_end(const ReadPage& read_page) {
  Lines lines;
  for (ChangePage page; !page.caught_up;) {
    page = TRY(read_page(page.next_cursor));
    for (const Order& order : page.orders) lines.push_back(fmt::format("{}", order.id));
  }
  return lines;
}

class DamagedFiles : public testing::Test, public Driver {
 protected:
  DamagedFiles()
      : Driver({"small", [](const Opening& opening) { return open_store(small_store(opening)); }}) {
  }

  const std::filesystem::path& folder() { return opening().folder; }

  static CreateOrder numbered_order(int number) {
    return create({.ref = std::to_string(number),
                   .buyer = "b" + std::to_string(number % 50),
                   .seller = "s" + std::to_string(number % 3),
                   .status = "paid"});
  }

  void fill(int count) {
    for (int number = 0; number < count; ++number) creates.emplace_back(numbered_order(number));
    ids = put_all(creates);
  }

  // The store's answers, by the name of the question.
  using Answers = std::map<std::string, Result<Lines>>;

  Answers answers() {
    Answers all;
    all["feed"] = read_to_the_end([&](auto cursor) { return store().changes(cursor, 500); });
    all["export"] = read_to_the_end([&](auto cursor) { return store().scan(cursor, 500); });
    for (std::size_t i = 0; i < ids.size(); i += 37) {
      const std::string ref = std::to_string(i);
      all["order " + ref] = [&]() -> Result<Lines> {
        return Lines{describe(TRY(store().get(ids[i])))};
      }();
      all["ref " + ref] = [&]() -> Result<Lines> {
        return describe(TRY(store().list({.filter = {.ref = ref}})).orders);
      }();
    }
    for (const std::string& party : Lines{"s0", "s1", "s2", "b0", "b27", "b9"}) {
      all["balance " + party] = [&]() -> Result<Lines> {
        return describe(TRY(store().balances(party, {})));
      }();
      all["list " + party] = [&]() -> Result<Lines> {
        const OrderPage page = TRY(store().list({.filter = {.party = party}, .with_total = true}));
        return Lines{std::to_string(page.total.value()), describe(page.orders.at(0))};
      }();
    }
    all["meta"] = [&]() -> Result<Lines> {
      return Lines{std::to_string(TRY(store().read_meta({.prefix = "t/"})).entries.size())};
    }();
    // These come last, so that the ref filter has been loaded.
    for (std::size_t i = 0; i < creates.size(); i += 101) {
      all[fmt::format("resent {}", i)] = [&]() -> Result<Lines> {
        return describe(TRY(store().write_and_wait({.commands = {creates[i]}})));
      }();
    }
    return all;
  }

  // Returns how many were refused.
  int expect_right_or_refused(const Answers& expected, const TableDamage& damage) {
    if (const Result<> opened = open(); !opened) {
      EXPECT_TRUE(damage.is_named_by(opened)) << opened.error().message;
      return 1;
    }
    int refused = 0;
    for (const auto& [name, answer] : answers()) {
      if (answer) {
        EXPECT_TRUE(*answer == must(expected.at(name))) << name;
      } else {
        EXPECT_TRUE(damage.is_named_by(answer)) << name << ": " << answer.error().message;
        ++refused;
      }
    }
    return refused;
  }

  // Removes pages from the log but leaves every file intact, as a lost write-ahead log can.
  void lose_pages(std::uint64_t first, std::uint64_t end) {
    close();
    const auto db = must(open_database(small_store(opening())));
    kv::WriteBatch batch;
    for (; first < end; ++first)
      batch.erase(db->family(kv::Usage::kSequential, kLogFamily), page_key(first));
    db->commit_log().commit(batch);
  }

  std::uint64_t page_of(std::size_t order) { return sequence_of(ids.at(order)) / 64; }

  std::vector<Command> creates;
  std::vector<OrderId> ids;
};

class DamagedFamily : public DamagedFiles, public testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(Each, DamagedFamily,
                         testing::Values("sequential/log", "small/orders", "ingested/refs.1",
                                         "ingested/pointers.1", "ingested/parties.1"));

TEST_P(DamagedFamily, GivesNoWrongAnswerEvenAfterARebuildOrACompaction) {
  const std::string& family = GetParam();
  // Enough for three files or a few more.
  fill(family == "sequential/log" || family == "ingested/parties.1" ? 400 : 1600);
  std::vector<Command> patches;
  for (const OrderId id : ids) patches.emplace_back(PatchOrder{.id = id, .status = "shipped"});
  put_all(patches);
  for (int i = 0; i < 30; ++i)
    must(store().change_meta(std::array{MetaChange{fmt::format("t/{}", i), padding(1000)}}));
  const Answers expected = answers();
  close();

  int refused = 0;
  for_each_damage(folder(), split_into_small_tables(folder()), family, [&](const auto& damage) {
    refused += expect_right_or_refused(expected, damage);
    close();
    compact_all(folder());
    const Result<RebuildReport> rebuilt = rebuild_store(small_store(opening()), false);
    EXPECT_TRUE(rebuilt ? rebuilt->orders == ids.size() : damage.is_named_by(rebuilt));
    const int refused_now = expect_right_or_refused(expected, damage);
    EXPECT_TRUE(refused_now == 0 || !family.starts_with("ingested/")) << code_of(rebuilt);
    close();
  });
  EXPECT_GT(refused, 0);
}

TEST_F(DamagedFiles, TheFirstBlockOfALaterFileFailsAVerifyARebuildAndABackup) {
  fill(1000);
  close();
  std::vector<TableFile> tables = split_into_small_tables(folder());
  std::erase_if(tables, [](const TableFile& table) { return table.family != "sequential/log"; });
  const std::string& damaged = tables.at(2).name;
  flip_byte(folder() / "rocksdb" / damaged, 100);

  EXPECT_TRUE(mentions(rebuild_store(small_store(opening()), true), damaged));
  EXPECT_TRUE(mentions(store().verify({}), damaged));
  EXPECT_TRUE(mentions(store().verify({}, {VerifyKind::kIncremental}), damaged));
  EXPECT_TRUE(mentions(store().rebuild({}, {}), damaged));
  EXPECT_TRUE(mentions(store().rebuild("s0", {}), damaged));
  EXPECT_TRUE(mentions(backup::take(*store().backup_source(), folder() / "backups", {}), damaged));
  EXPECT_EQ(balances("s0"), Lines{"GBP 3340.00"});
}

TEST_F(DamagedFiles, TwoOfOneSizeThatAreSwappedFailACheckpointAndAnOpening) {
  auto db = must(kv::Database::open({.folder = folder()}));
  for (const char* key : {"a", "b"}) {
    std::vector<kv::SortedFile> files;
    files.emplace_back(db->local().new_sorted_file(db->family(kv::Usage::kIngested, "f")))
        .put(key, "1");
    db->local().ingest(files);
  }
  std::vector<std::filesystem::path> tables;
  for (const auto& file : std::filesystem::directory_iterator(folder() / "rocksdb")) {
    if (file.path().extension() == ".sst") tables.push_back(file);
  }
  ASSERT_EQ(file_size(tables.at(0)), file_size(tables.at(1)));
  swap_files(tables[0], tables[1]);
  const TableDamage damage{.files = {tables[0].filename(), tables[1].filename()}};
  EXPECT_TRUE(damage.is_named_by(
      kv::guarded<void>([&] { return db->checkpoint(folder() / "copy"), Result<>(); })));
  db.reset();
  EXPECT_TRUE(damage.is_named_by(kv::Database::open({.folder = folder()})));
}

TEST_F(DamagedFiles, LostPagesAreNoticedAtTheStartInTheMiddleAndAtTheEnd) {
  fill(300);
  const std::uint64_t last_closed = page_of(299) - 1;
  for (const std::uint64_t page : {last_closed, page_of(150), page_of(0)}) {
    lose_pages(page, page + 1);
    const std::string lost = fmt::format(" to {}, as when", page);
    const Answers all = answers();
    for (const char* read : {"feed", "export"}) EXPECT_TRUE(mentions(all.at(read), lost));
    EXPECT_TRUE(mentions(store().get(make_order_id(page * 64, "b0")), lost));
    EXPECT_TRUE(mentions(store().verify({}), lost));
    EXPECT_TRUE(mentions(store().rebuild({}, {}), lost));
  }
  close();
  EXPECT_TRUE(mentions(rebuild_store(small_store(opening()), true), "has lost"));
  EXPECT_EQ(balances("s0"), Lines{"GBP 1000.00"});
}

TEST_F(DamagedFiles, LostPagesAtTheEndAreGivenUpOnlyWhenAsked) {
  fill(300);
  lose_pages(page_of(200), page_of(299));
  EXPECT_TRUE(mentions(rebuild_store(small_store(opening()), false), "--drop-damaged-writes"));
  const auto kept =
      std::ranges::count_if(ids, [&](OrderId id) { return sequence_of(id) / 64 < page_of(200); });
  EXPECT_EQ(must(rebuild_store(small_store(opening()), true)).orders, kept);
  EXPECT_EQ(code_of(store().get(ids[250])), "not_found");
  EXPECT_GT(put(numbered_order(250)).id, ids.back());
  EXPECT_EQ(std::ssize(changes_since("")), kept + 1);
  EXPECT_EQ(differences(), Lines{});
}

TEST_F(DamagedFiles, ALossBeforeASkipIsNotTakenForIt) {
  fill(100);
  Order restored = get(ids[0]);
  restored.id = make_order_id(1'000'000, restored.buyer);
  restored.ref = "restored";
  put(RestoreOrder{restored});
  EXPECT_EQ(changes_since("").size(), 101U);
  EXPECT_EQ(code_of(store().get(make_order_id(500'000, "b0"))), "not_found");
  lose_pages(page_of(99), page_of(99) + 1);
  EXPECT_TRUE(mentions(store().changes("", 1000), "has lost"));
}

}  // namespace
}  // namespace orderbase::embedded
