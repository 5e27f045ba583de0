#include "store/mysql/location.h"

#include <gtest/gtest.h>

#include "base/expectations.h"

namespace orderbase::mysql {
namespace {

Result<Location> parse(std::string_view url) {
  return Location::parse(url, "--store");
}

TEST(MysqlUrl, GivesItsParts) {
  const Location location =
      must(parse("mysql://a%20b:p%40ss:w@db1/shop?tls_ca=/ca.pem&timeout=1m"));
  EXPECT_EQ(location.login.user, "a b");
  EXPECT_EQ(location.login.password, "p@ss:w");
  EXPECT_EQ(location.site.address(), "db1:3306/shop");
  EXPECT_EQ(location.login.tls, Tls::kVerified);
  EXPECT_EQ(location.timeout.count(), 60);
  EXPECT_EQ(must(parse("mysql://u@[::1]:7/s")).site.address(), "[::1]:7/s");
  EXPECT_EQ(must(parse("mysql://u@/s?socket=/run/m.sock")).site.address(), "/run/m.sock/s");
}

TEST(MysqlUrl, OtherHostsGetVerifiedTls) {
  for (const char* url :
       {"mysql://u@127.0.0.1/s", "mysql://u@127.0.0.9/s", "mysql://u@[::1]/s",
        "mysql://u@localhost/s", "mysql://u@/s?socket=/m", "mysql://u@db/s?tls=off"})
    EXPECT_EQ(must(parse(url)).tls(), Tls::kOff) << url;
  for (const char* url : {"mysql://u@db/s", "mysql://u@10.0.0.1/s", "mysql://u@localhost.example/s",
                          "mysql://u@localhost/s?tls=verify"})
    EXPECT_EQ(must(parse(url)).tls(), Tls::kVerified) << url;

  // As for a database that is added to a running store.
  Location added = must(parse("mysql://u@localhost/s"));
  added.site.host = "db3";
  EXPECT_EQ(added.tls(), Tls::kVerified);
}

TEST(MysqlUrl, AMistakeIsNamedWithoutThePassword) {
  for (const char* url :
       {"postgres://u:secret@h/s", "mysql://u:secret@h", "mysql://u:secret@h/Shop",
        "mysql://u:secret@h/a`b", "mysql://u:secret#1@h/s", "mysql://u:secret@h:99999/s",
        "mysql://u:secret@h/s?ssl=1", "mysql://u:secret@h/s?tls=yes", "mysql://u:secret@/s",
        "mysql://u:secret@h/s?accept_loss=1"}) {
    EXPECT_EQ(fault_of(parse(url)), "invalid_parameter --store") << url;
    EXPECT_FALSE(mentions(parse(url), "secret")) << url;
  }
}

}  // namespace
}  // namespace orderbase::mysql
