#include "redis/location.h"

#include <gtest/gtest.h>

#include "base/expectations.h"
#include "redis/topology.h"

namespace orderbase::redis {
namespace {

Lines addresses_in(const Location& location) {
  Lines all;
  for (const Address& address : location.addresses) all.push_back(address.to_string());
  return all;
}

TEST(RedisLocation, HasDefaults) {
  const Location location = must(Location::parse("redis://cache", "url"));
  EXPECT_EQ(addresses_in(location), Lines{"cache:6379"});
  EXPECT_EQ(location.prefix, "orderbase");
  EXPECT_EQ(location.login.password, "");
  EXPECT_EQ(location.login.tls, Tls::kUnlessLoopback);
  EXPECT_FALSE(location.accepts_loss);
}

TEST(RedisLocation, GivesSentinelsTheSameTls) {
  for (const auto& [url, tls] : {std::pair{"rediss+sentinel://a/main", Tls::kOn},
                                 {"redis+sentinel://a/main?tls=verify", Tls::kOn},
                                 {"redis+sentinel://a/main?tls=off", Tls::kOff}}) {
    const Location location = must(Location::parse(url, "url"));
    EXPECT_EQ(location.login.tls, tls) << url;
    EXPECT_EQ(location.sentinel_login.tls, tls) << url;
  }
}

TEST(RedisLocation, ReadsPasswordsEscapedOrAsTheyAreTyped) {
  for (const char* url :
       {"redis://:a%40b%2Fc+d@h/3", "redis://:a@b/c+d@h/3", "redis://a%40b%2fc+d@h/3"}) {
    const Login login = must(Location::parse(url, "url")).login;
    EXPECT_EQ(login.user, "");
    EXPECT_EQ(login.password, "a@b/c+d");
    EXPECT_EQ(login.database, 3);
  }
}

TEST(RedisLocation, ReadsSentinels) {
  const Location location = must(Location::parse(
      "redis+sentinel://shop:x:y@a,[::1],c:7/main/1?sentinel_password=s&prefix=shop:eu", "url"));
  EXPECT_EQ(addresses_in(location), (Lines{"a:26379", "[::1]:26379", "c:7"}));
  EXPECT_EQ((Lines{location.primary_name, location.login.user, location.login.password,
                   location.sentinel_login.password, location.prefix}),
            (Lines{"main", "shop", "x:y", "s", "shop:eu"}));
}

TEST(RedisLocation, RefusesWithoutQuotingThePassword) {
  for (const char* url :
       {"secret@h:6379", "rediss://:secret@h?tls=off", "redis://:secret@h?tls=yes",
        "redis://:secret@h?tls_key=k", "redis://:secret@h?tls_ca=/no/such/file",
        "redis://:secret@h?accept_loss=1", "redisx://:secret@h", "http://:secret@h",
        "redis://:secret@", "redis://u:secret", "redis://:secret%@h", "redis://:secret@h:0",
        "redis://:secret@h/one", "redis+sentinel://:secret@h", "redis://h?password=secret",
        "redis://:secret@h?prefix={a}"}) {
    const Result<Location> location = Location::parse(url, "url");
    EXPECT_EQ(fault_of(location), "invalid_parameter url") << url;
    EXPECT_FALSE(mentions(location, "secret")) << url;
  }
}

// The expected slots come from CLUSTER KEYSLOT.
TEST(RedisSlots, GoByTheFirstBraces) {
  EXPECT_EQ(slot_of("123456789"), 12739);
  EXPECT_EQ(slot_of("a{123456789}{b}"), 12739);
  EXPECT_NE(slot_of("{}{123456789}"), 12739);
}

}  // namespace
}  // namespace orderbase::redis
