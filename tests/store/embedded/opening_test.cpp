#include <fstream>

#include <gtest/gtest.h>

#include "kv/commit_log.h"
#include "kv/database.h"
#include "store/embedded/folder/identity.h"
#include "store/embedded/keys.h"
#include "store/harness/driver.h"

namespace orderbase::embedded {
namespace {

class DataFolder : public testing::Test, public Driver {
 protected:
  DataFolder() : Driver(store_kinds().front()) {}

  const std::filesystem::path& folder() { return opening().folder; }

  // The file with the highest number.
  std::filesystem::path newest_file(std::string_view extension) {
    std::filesystem::path newest;
    for (const auto& file : std::filesystem::directory_iterator(folder() / "rocksdb")) {
      if (file.path().extension() == extension) newest = std::max(newest, file.path());
    }
    return newest;
  }

  // Leaves two paid orders in the write-ahead log, as a kill would.
  void write_and_crash(bool index_them) {
    const auto store = must(open_store({.folder = folder(), .tuning = {.flush_on_close = false}}));
    for (const char* ref : {"first", "second"}) {
      must(store->write_and_wait({.commands = {create({.ref = ref, .status = "paid"})}}));
    }
    if (index_them) must(store->rebuild("shop", {}));
  }

  static void overwrite(const std::filesystem::path& file, std::uintmax_t offset) {
    std::fstream(file, std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(offset))
        << "damage";
  }
};

TEST_F(DataFolder, ASecondOpeningIsRefusedAndHarmsNothing) {
  put(create());
  for (const auto& path : {folder(), folder() / ".." / folder().filename()}) {
    const auto second = open_store({.folder = path});
    EXPECT_EQ(code_of(second), "unavailable");
    EXPECT_TRUE(mentions(second, path.string()));
  }
  put(create());
  reopen();
  EXPECT_EQ(total({.buyer = "ann"}), 2U);
}

TEST_F(DataFolder, AMissingOneIsCreatedOnlyIfAsked) {
  EXPECT_TRUE(mentions(open_store({.folder = folder(), .create_if_missing = false}), "no store"));
  EXPECT_FALSE(exists(folder()));
  EXPECT_EQ(code_of(open_store({.folder = folder() / "a" / "b" / ""})), "ok");
  EXPECT_EQ(code_of(open_store({.folder = folder() / "a" / "b", .create_if_missing = false})),
            "ok");
}

TEST_F(DataFolder, AFileInItsPlaceIsRefused) {
  std::ofstream(folder()) << "notes";
  EXPECT_TRUE(mentions(open(), folder().string()));
}

TEST_F(DataFolder, ANewerFormatIsRefusedAndLeftAsItIs) {
  const auto set_format = [this](std::uint64_t version) {
    const auto db = must(kv::Database::open({.folder = folder()}));
    kv::WriteBatch batch;
    batch.put(db->family(kv::Usage::kSmall, kStateFamily), kFormatKey, fixed_key("", version));
    db->commit_log().commit(batch);
  };
  const Order order = put(create());
  close();
  set_format(kFormatVersion + 1);
  EXPECT_EQ(code_of(open()), "unsupported");
  EXPECT_TRUE(mentions(open(), "newer"));
  set_format(kFormatVersion);
  EXPECT_EQ(describe(get(order.id)), describe(order));
}

TEST_F(DataFolder, AskingForItsPolicyLeavesAnOlderFormatAsItIs) {
  put(create());
  close();
  commit_state(*must(kv::Database::open({.folder = folder()})), kFormatKey, fixed_key("", 1));
  EXPECT_FALSE(must(has_policy({.folder = folder()})));
  EXPECT_EQ(read_state(*must(kv::Database::open({.folder = folder()})), kFormatKey),
            fixed_key("", 1));
}

TEST_F(DataFolder, ARecordWithAFieldOfALaterFormatIsRefused) {
  const OrderId id = put(create()).id;
  close();
  {
    const auto db = must(kv::Database::open({.folder = folder()}));
    const std::string stored = read_state(*db, kOpenPageKey);
    ByteReader in(stored);
    Page page(in.fixed(), "");
    page.append("\x40\x10" + std::string(in.sized()));
    commit_state(*db, kOpenPageKey, page_key(page.number()) + page.bytes());
  }
  EXPECT_TRUE(mentions(store().get(id), "unknown field"));
}

TEST_F(DataFolder, AnIndexAheadOfItsLogIsRefusedUntilTheLossIsAccepted) {
  write_and_crash(/*index_them=*/true);
  resize_file(newest_file(".log"), file_size(newest_file(".log")) - 20);
  EXPECT_TRUE(mentions(open(), "latest orders are gone"));
  EXPECT_TRUE(mentions(open(), "orderbase rebuild --data"));
  EXPECT_TRUE(mentions(rebuild_store({.folder = folder()}, false), "--drop-damaged-writes"));
  EXPECT_EQ(must(rebuild_store({.folder = folder()}, true)).orders, 1U);
  EXPECT_EQ(balances("shop"), Lines{"GBP 10.00"});
}

TEST_F(DataFolder, ADamagedWriteIsDroppedOnlyWhenAsked) {
  write_and_crash(/*index_them=*/false);
  overwrite(newest_file(".log"), file_size(newest_file(".log")) - 20);
  EXPECT_TRUE(mentions(open(), "--drop-damaged-writes"));
  EXPECT_TRUE(mentions(rebuild_store({.folder = folder()}, false), "--drop-damaged-writes"));
  EXPECT_EQ(must(rebuild_store({.folder = folder()}, true)).orders, 1U);
  EXPECT_EQ(total({.ref = "first"}), 1U);
}

TEST_F(DataFolder, AnUnreadableIndexFileIsNamedAndCanBeRebuilt) {
  write_and_crash(/*index_them=*/true);
  const std::filesystem::path parties = newest_file(".sst");
  overwrite(parties, 4);
  EXPECT_TRUE(mentions(open(), parties.filename().string()));
  EXPECT_EQ(must(rebuild_store({.folder = folder()}, false)).orders, 2U);
  EXPECT_EQ(balances("shop"), Lines{"GBP 20.00"});
}

TEST_F(DataFolder, ACleanStopLeavesNothingInTheWriteAheadLog) {
  put(create({.status = "paid"}));
  close();
  remove(newest_file(".log"));
  EXPECT_EQ(total({.seller = "shop"}), 1U);
  EXPECT_EQ(differences(), Lines{});
}

TEST_F(DataFolder, ACopyRefusesTheCursorsThatTheOriginalGaveOutLater) {
  const auto cursor_now = [this] { return must(store().changes("now", 1)).next_cursor; };
  put(create());
  const std::string shared = cursor_now();
  close();
  const std::filesystem::path copy = folder() / "copy";
  create_directory(copy);
  std::filesystem::copy(folder() / "rocksdb", copy / "rocksdb");
  put(create());
  const std::string later = cursor_now();

  const auto restored = must(open_store({.folder = copy}));
  must(restored->write_and_wait({.commands = {create(), create()}}));
  EXPECT_EQ(must(restored->changes(shared, 10)).orders.size(), 2U);
  EXPECT_EQ(code_of(restored->changes(later, 10)), "cursor_expired");
}

TEST_F(DataFolder, AStoreOnNoLogLosesAReplicasMark) {
  create_directories(folder());
  std::ofstream(folder() / "replica").close();
  put(create());
  EXPECT_FALSE(exists(folder() / "replica"));
}

}  // namespace
}  // namespace orderbase::embedded
