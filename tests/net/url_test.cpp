#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "net/address.h"
#include "net/target.h"

namespace orderbase::net {
namespace {

using testing::ElementsAre;

TEST(Target, DecodesSegmentsAfterSplitting) {
  EXPECT_THAT(Target::parse("/v1/a%2Fb/c+d%20e").value().segments,
              ElementsAre("v1", "a/b", "c+d e"));
  EXPECT_THAT(Target::parse("/a//b/").value().segments, ElementsAre("a", "", "b"));
  EXPECT_THAT(Target::parse("/?a=/b").value().segments, ElementsAre());
}

TEST(Target, TakesWhatPeopleType) {
  EXPECT_THAT(Target::parse("/?buyer=张三&a[]=x|y&&b=1+2%2B3=6?&flag").value().parameters,
              ElementsAre(Parameter{"buyer", "张三"}, Parameter{"a[]", "x|y"},
                          Parameter{"b", "1 2+3=6?"}, Parameter{"flag", ""}));
}

TEST(Target, NamesTheParameterWithABrokenEscape) {
  for (const std::string value : {"%", "%4", "100%", "a%4", "%zz", "%4g!", "%41%"}) {
    const Result<Target> target = Target::parse("/?ref=" + value);
    ASSERT_FALSE(target) << value;
    EXPECT_EQ(target.error().param, "ref");
    EXPECT_FALSE(Target::parse("/" + value)) << value;
  }
  EXPECT_FALSE(Target::parse("*"));
}

TEST(Target, EveryByteSurvivesEncoding) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes.push_back(static_cast<char>(byte));
  const Target written{{"x", bytes}, {{bytes, bytes}, {"empty", ""}}};
  const Target read = Target::parse(written.to_string()).value();
  EXPECT_EQ(read.segments, written.segments);
  EXPECT_EQ(read.parameters, written.parameters);
  EXPECT_EQ(written.to_string().find_first_of(" \r\n#"), std::string::npos);
}

TEST(Address, ReadsHostsAndUrls) {
  EXPECT_EQ(Address::parse("[::1]:80", "listen").value().host, "::1");
  EXPECT_EQ(Address::parse("[::1]:65535", "listen").value().url(), "http://[::1]:65535");
  EXPECT_EQ(Address::parse_url("http://localhost:7400/", "server").value().port, 7400);
  EXPECT_EQ(Address::parse_url("[::1]", "server").value().port, 80);
  EXPECT_EQ(Address::parse_url("https://shop", "server").value().url(), "https://shop:443");
}

TEST(Address, RefusesAnythingElse) {
  for (const char* text :
       {"", "7400", ":7400", "localhost", "a:65536", "a:-1", "::1:80", "a b:1"}) {
    EXPECT_FALSE(Address::parse(text, "listen")) << text;
  }
  for (const char* url :
       {"ftp://localhost", "http://localhost/v1", "http://me@localhost", "a\r\nb"}) {
    EXPECT_FALSE(Address::parse_url(url, "server")) << url;
  }
}

TEST(Address, KnowsLoopback) {
  for (const char* host : {"localhost", "LocalHost", "127.0.0.1", "127.9.9.9", "::1"}) {
    EXPECT_TRUE(Address{host}.is_loopback()) << host;
  }
  for (const char* host :
       {"0.0.0.0", "::", "128.0.0.1", "127.0.0.1.example", "localhost.example"}) {
    EXPECT_FALSE(Address{host}.is_loopback()) << host;
  }
}

}  // namespace
}  // namespace orderbase::net
