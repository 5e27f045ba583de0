// Finds a JSON file's columns: the members that any of its rows has.

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/rows/json_rows.h"
#include "importer/rows/json_texts.h"
#include "importer/rows/layout.h"
#include "importer/rows/reject_format.h"
#include "importer/values/cells.h"

namespace orderbase::importer {
namespace {

// Each row reserves space for every column, so objects whose keys are ids must not become columns.
constexpr std::size_t kMaxMembers = 1'000;
constexpr std::size_t kMaxNestedPaths = 200;
constexpr std::string_view kItemStep = "[].";
constexpr std::string_view kItemArrayNames =
    "items line_items lineitems order_items orderitems lines order_lines orderlines products goods";

// Collects the columns of the orders, or of the elements of one array.
class JsonMembers {
 public:
  JsonMembers(std::string prefix, const std::vector<std::string>& named)
      : prefix_(std::move(prefix)), named_(&named) {}

  void add(json::Value object) {
    for (const json::Value member : object) {
      is_overfull_ = is_overfull_ || (own_.size() == kMaxMembers && !own_.contains(member.key()));
      if (is_overfull_) return;
      note(own_, member.key(), member);
      if (member.is_object()) add_nested(member, std::string(member.key()));
    }
  }

  // Adds the column even if no row has it.
  void expect(std::string_view heading) {
    column_in(nested_.contains(heading) ? nested_ : own_, heading).has_text = true;
  }

  bool is_overfull() const { return is_overfull_; }
  const std::vector<Column>& columns() const { return columns_; }

 private:
  using Index = std::map<std::string, std::size_t, std::less<>>;

  void add_nested(json::Value object, const std::string& path) {
    for (const json::Value member : object) {
      const std::string inner = fmt::format("{}.{}", path, member.key());
      if (member.is_object()) {
        add_nested(member, inner);
      } else if (nested_.size() < kMaxNestedPaths ||
                 std::ranges::count(*named_, prefix_ + inner) > 0) {
        note(nested_, inner, member);
      }
    }
  }

  Column& column_in(Index& index, std::string_view heading) {
    auto found = index.find(heading);
    if (found == index.end()) {
      found = index.emplace(heading, columns_.size()).first;
      columns_.push_back({.name = prefix_ + found->first,
                          .heading = found->first,
                          .of_item = !prefix_.empty(),
                          .is_nested = &index == &nested_,
                          .has_text = false});
    }
    return columns_[found->second];
  }

  void note(Index& index, std::string_view heading, json::Value value) {
    Column& column = column_in(index, heading);
    if (column.example.empty() && value.type() == json::Type::kString)
      column.example = value.text();
    column.has_arrays = column.has_arrays || value.is_array();
    column.has_objects = column.has_objects || value.is_object();
    column.has_text =
        column.has_text || !(value.is_array() || value.is_object() || value.is_null());
  }

  std::string prefix_;
  const std::vector<std::string>* named_;
  std::vector<Column> columns_;
  Index own_;
  Index nested_;
  bool is_overfull_ = false;
};

class JsonColumnFinder {
 public:
  explicit JsonColumnFinder(const std::vector<std::string>& named)
      : named_(&named), orders_("", named) {
    for (const std::string& path : named) {
      const std::size_t brackets = path.find(kItemStep);
      if (brackets != std::string::npos) named_arrays_.insert(path.substr(0, brackets));
    }
  }

  Result<> add(json::Value object, std::uint64_t line) {
    orders_.add(object);
    bool is_overfull = orders_.is_overfull();
    for (const json::Value member : object) {
      if (!member.is_array() || !may_hold_items(member.key())) continue;
      const std::string name(member.key());
      for (const json::Value element : member) {
        if (!element.is_object()) continue;
        JsonMembers& items = items_in(name);
        items.add(element);
        is_overfull = is_overfull || items.is_overfull();
      }
    }
    if (!is_overfull) return {};
    return error_at(line, fmt::format("a file is limited to {} different members", kMaxMembers));
  }

  bool is_empty() const { return orders_.columns().empty(); }

  void expect(const std::string& path) {
    const std::size_t brackets = path.find(kItemStep);
    if (brackets == std::string::npos) return orders_.expect(path);
    items_in(path.substr(0, brackets)).expect(path.substr(brackets + kItemStep.size()));
  }

  Result<> finish(Layout& layout) const {
    if (arrays_.size() > 1) {
      return Error{
          ErrorCode::kInvalidParameter,
          fmt::format("both {0} and {1} could be the items. Give --map 'item.sku={0}[].sku' "
                      "or the like, with paths into only one array",
                      arrays_.begin()->first, arrays_.rbegin()->first)};
    }
    layout.columns = orders_.columns();
    for (const auto& [name, items] : arrays_) {
      layout.item_array = name;
      std::erase_if(layout.columns,
                    [&](const Column& one) { return one.name == layout.item_array; });
      layout.columns.insert(layout.columns.end(), items.columns().begin(), items.columns().end());
    }
    return {};
  }

 private:
  JsonMembers& items_in(const std::string& array) {
    return arrays_.try_emplace(array, std::string(array).append(kItemStep), *named_).first->second;
  }

  bool may_hold_items(std::string_view name) const {
    if (named_arrays_.empty()) return is_among(lower_case(name), kItemArrayNames);
    return named_arrays_.contains(name);
  }

  const std::vector<std::string>* named_;
  std::set<std::string, std::less<>> named_arrays_;
  JsonMembers orders_;
  std::map<std::string, JsonMembers> arrays_;
};

}  // namespace

Result<std::optional<Layout>> find_json_layout(const Source& source, const LayoutOptions& options) {
  TextBuffer text = TRY(TextBuffer::open(source, options.encoding, {}));
  Layout layout{.encoding = options.encoding, .syntax = TRY(enter_json(text))};
  layout.rows_start = text.position();

  JsonTexts texts(std::move(text), layout.syntax);
  JsonColumnFinder finder(options.paths);
  std::optional<Error> first_fault;
  std::vector<std::string> source_members;
  while (const std::optional<Row> row = TRY(texts.next())) {
    const Result<JsonRow> parsed = JsonRow::parse(row->text);
    if (!parsed && !first_fault) first_fault = error_at(row->line(), parsed.error().message);
    if (!parsed) continue;
    if (!layout.is_rejects && json_reject_context(parsed->document.root())) {
      layout.is_rejects = true;
      source_members = json_reject_members(parsed->document.root());
    }
    if (parsed->is_exported()) {
      if (!finder.is_empty())
        return error_at(row->line(), "an export of Orderbase begins here; import it on its own");
      layout.is_export = true;
      return layout;
    }
    TRY(finder.add(parsed->object, row->line()));
  }
  // A row may have been rejected for lacking a member, so the source's members must stay columns.
  for (const std::string& name : source_members) finder.expect(name);
  TRY(finder.finish(layout));
  if (!layout.columns.empty()) return layout;
  if (first_fault) return *first_fault;
  return std::nullopt;
}

}  // namespace orderbase::importer
