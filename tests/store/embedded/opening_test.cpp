#include <fstream>

#include <gtest/gtest.h>

#include "kv/database.h"
#include "store/embedded/identity.h"
#include "store/embedded/keys.h"
#include "store/harness/driver.h"

namespace orderbase::embedded {
namespace {

class Folder : public testing::Test, public Driver {
 protected:
  Folder() : Driver(store_kinds().front()) {}

  const std::filesystem::path& folder() { return opening().folder; }
};

TEST_F(Folder, ASecondOpeningIsRefusedAndHarmsNothing) {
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

TEST_F(Folder, AMissingOneIsCreatedOnlyIfAsked) {
  EXPECT_TRUE(mentions(open_store({.folder = folder(), .create_if_missing = false}), "no store"));
  EXPECT_FALSE(exists(folder()));
  EXPECT_EQ(code_of(open_store({.folder = folder() / "a" / "b" / ""})), "ok");
  EXPECT_EQ(code_of(open_store({.folder = folder() / "a" / "b", .create_if_missing = false})),
            "ok");
}

TEST_F(Folder, AFileInItsPlaceIsRefused) {
  std::ofstream(folder()) << "notes";
  EXPECT_TRUE(mentions(open(), folder().string()));
}

TEST_F(Folder, ANewerFormatIsRefusedAndLeftAsItIs) {
  const auto set_format = [this](std::uint64_t version) {
    const auto db = must(kv::Database::open({.folder = folder()}));
    kv::Batch batch;
    batch.put(db->family(kv::Usage::kSmall, kStateFamily), kFormatKey, fixed_key("", version));
    db->commit(batch);
  };
  const Order order = put(create());
  close();
  set_format(kFormatVersion + 1);
  EXPECT_EQ(code_of(open()), "unsupported");
  EXPECT_TRUE(mentions(open(), "newer"));
  set_format(kFormatVersion);
  EXPECT_EQ(describe(get(order.id)), describe(order));
}

}  // namespace
}  // namespace orderbase::embedded
