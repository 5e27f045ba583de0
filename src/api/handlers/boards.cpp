#include <optional>
#include <set>
#include <string>

#include <boost/algorithm/string/split.hpp>

#include "api/handlers/counters.h"
#include "counters/requests.h"
#include "orders/limits.h"

namespace orderbase::api {
namespace {

using counters::Counters;

Result<std::string> board_in(const StoreCall& call) {
  TRY(check_name(call.argument, "board"));
  return std::string(call.argument);
}

Result<std::string> member_in(const StoreCall& call) {
  TRY(check_name(call.second_argument, "member"));
  return std::string(call.second_argument);
}

Result<counters::Sorting> sorting_in(const Query& query) {
  return counters::parse_sorting(query.text("by"), query.text("order"));
}

// Writes members with only the fields that the parameter `get` names.
class MemberWriter {
 public:
  // A field's name may contain a comma, so each value is taken both as one name and as a list.
  explicit MemberWriter(const Query& query) {
    for (const std::string_view list : query.texts("get")) {
      std::vector<std::string> parts;
      boost::split(parts, list, [](char c) { return c == ','; });
      picked_.insert(parts.begin(), parts.end());
      picked_.emplace(list);
    }
  }

  void operator()(json::Writer& out, const counters::RankedMember& member) const {
    out.begin_object().key("member").string(member.member).key("rank").number(member.rank);
    out.key("fields").begin_object();
    for (const auto& [field, value] : member.fields) {
      if (!picked_.empty() && !picked_.contains(field)) continue;
      const auto* text = std::get_if<std::string>(&value);
      out.escaped_key(field);
      text != nullptr ? out.string(*text) : out.signed_number(std::get<std::int64_t>(value));
    }
    out.end_object().end_object();
  }

 private:
  std::set<std::string> picked_;  // empty means all fields
};

}  // namespace

Result<> change_members(const StoreCall& call) {
  const std::string board = TRY(board_in(call));
  return parse_and_write(
      call, [board](std::string_view body) { return counters::parse_member_changes(board, body); });
}

Result<> get_board(const StoreCall& call) {
  counters::BoardQuery query{TRY(board_in(call))};
  query.sorting = TRY(sorting_in(call.query));
  query.offset = TRY(call.query.number("offset", 0, counters::kMaxValue)).value_or(0);
  query.limit = TRY(call.query.limit());
  const MemberWriter write_member(call.query);
  return use_counters(call, [=](Counters& counters) -> Result<http::Response> {
    const counters::BoardPage page = TRY(counters.page(query));
    return json_reply([&](json::Writer& out) {
      out.begin_object().key("data").begin_array();
      // The page is cut by its size as JSON, since escapes can make text several times as long.
      std::size_t bytes = 0;
      for (const counters::RankedMember& member : page.members) {
        std::string text;
        json::Writer one(text);
        write_member(one, member);
        if ((bytes += text.size() + 1) > kMaxPageBytes) break;
        out.raw(text);
      }
      out.end_array().key("total").number(page.total).end_object();
    });
  });
}

Result<> get_member(const StoreCall& call) {
  const std::string board = TRY(board_in(call));
  const std::string member = TRY(member_in(call));
  const counters::Sorting sorting = TRY(sorting_in(call.query));
  const MemberWriter write_member(call.query);
  return use_counters(call, [=](Counters& counters) -> Result<http::Response> {
    const counters::RankedMember found = TRY(counters.member(board, member, sorting));
    return json_reply([&](json::Writer& out) { write_member(out, found); });
  });
}

Result<> create_snapshot(const StoreCall& call) {
  const std::string board = TRY(board_in(call));
  const counters::SnapshotRequest request = TRY(counters::parse_snapshot(call.body));
  return use_counters(call, [=](Counters& counters) -> Result<http::Response> {
    const std::size_t total = TRY(counters.snapshot(board, request));
    const auto write = [&](json::Writer& out) {
      out.begin_object().key("name").string(request.name).key("total").number(total).end_object();
    };
    return json_reply(write, 201);
  });
}

Result<> delete_member(const StoreCall& call) {
  counters::EraseMember write{TRY(board_in(call))};
  write.member = TRY(member_in(call));
  return write_deletion(call, std::move(write));
}

Result<> delete_board(const StoreCall& call) {
  return write_deletion(call, counters::EraseBoard{TRY(board_in(call))});
}

}  // namespace orderbase::api
