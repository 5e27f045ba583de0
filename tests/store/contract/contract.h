#pragma once

#include <ostream>

#include <gtest/gtest.h>

#include "store/harness/driver.h"

namespace orderbase {

// A test that runs on each of store_kinds(), and must leave nothing for verify to find.
class Contract : public testing::TestWithParam<StoreKind>, public Driver {
 protected:
  Contract() : Driver(GetParam()) {}

  void TearDown() override { EXPECT_EQ(differences(), Lines{}); }
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name
inline void PrintTo(const StoreKind& kind, std::ostream* out) {
  *out << kind.name;
}

}  // namespace orderbase

#define ON_EVERY_STORE(Suite)                                              \
  INSTANTIATE_TEST_SUITE_P(Store, Suite, testing::ValuesIn(store_kinds()), \
                           testing::PrintToStringParamName())

// Declares a suite that needs no fixture of its own.
#define CONTRACT_SUITE(Suite) \
  using Suite = Contract;     \
  ON_EVERY_STORE(Suite)
