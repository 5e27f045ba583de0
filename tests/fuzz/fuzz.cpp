// orderbase-fuzz --target=NAME [LIBFUZZER_FLAG...] [CORPUS | INPUT...]
// orderbase-fuzz --write-seeds=FOLDER   makes a corpus in FOLDER/NAME for each target

#include "fuzz/fuzz.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <span>

#include <fmt/core.h>

#include "base/text.h"
#include "orders/decide.h"
#include "orders/order_json.h"

namespace orderbase::fuzz {
namespace {

constexpr std::array kTargets{&kDecimals, &kTimes, &kCursors, &kOrders, &kMapping, &kBlocks};

const Target* chosen_target = nullptr;

void write_seeds(const std::filesystem::path& folder) {
  for (const Target* target : kTargets) {
    create_directories(folder / target->name);
    int number = 0;
    for (const std::string& seed : target->seeds())
      std::ofstream(folder / target->name / fmt::format("seed-{}", ++number)) << seed;
  }
}

// libFuzzer leaves alone the flags that start with two dashes.
void read_flags(std::span<char*> flags) {
  for (const std::string_view flag : flags) {
    const std::string_view value = flag.substr(flag.find('=') + 1);
    if (flag.starts_with("--write-seeds=")) {
      write_seeds(value);
      std::exit(0);
    }
    for (const Target* target : kTargets) {
      if (flag.starts_with("--target=") && value == target->name) chosen_target = target;
    }
  }
  if (chosen_target != nullptr) return;
  fmt::print(stderr, "Give --target= and one of:");
  for (const Target* target : kTargets) fmt::print(stderr, " {}", target->name);
  fmt::print(stderr, "\n");
  std::exit(2);
}

}  // namespace

void fail(std::string_view claim, const char* file, int line) {
  fmt::print(stderr, "{}:{}: does not hold: {}\n", file, line, claim);
  std::abort();
}

void check_refusal(const Error& error) {
  REQUIRE(http_status_of(error.code) / 100 == 4);
  REQUIRE(!error.message.empty() && is_utf8(error.message) && is_utf8(error.param));
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

std::string exported(const Order& order) {
  std::string text;
  json::Writer out(text);
  write_exported(out, order);
  return text;
}

Order order_with_money() {
  const Lifecycle lifecycle;
  CreateOrder create{
      .ref = "A-2",
      .buyer = "ada",
      .seller = "shop",
      .symbol = "EUR",
      .amount = Decimal(1000, 2),
      .items = Items(),
      .hold = true,
      .expires_at = 5000,
      .legs =
          std::vector<LegRequest>{
              {.name = "fee", .to = "ada", .amount = Decimal(1), .refundable = false},
              {"stock", "stock:mug", "sold", "MUG", Decimal(2)}},
      .tags = std::vector<std::string>{"pi_1", "box"}};
  create.items->push_back({.sku = "mug"});
  Order order = required(decide(std::move(create), {.now = 100}, lifecycle)).order;
  order.id = make_order_id(1, order.buyer);
  const RefundOrder refund{.id = order.id,
                           .ref = "r",
                           .amount = Decimal(3),
                           .reason = "broken",
                           .items = {{"mug", Decimal(1)}},
                           .legs = {{"stock", Decimal(1)}}};
  for (Command command :
       {Command(PatchOrder{.id = order.id, .status = "paid", .overrides = true}), Command(refund)})
    order = required(decide(std::move(command), {order, 200}, lifecycle)).order;
  return order;
}

std::filesystem::path scratch_folder() {
  struct Folder {
    std::string path = std::filesystem::temp_directory_path() / "orderbase-fuzz-XXXXXX";
    Folder() { REQUIRE(mkdtemp(path.data()) != nullptr); }
    ~Folder() { std::filesystem::remove_all(path); }
  };
  static const Folder folder;
  return folder.path;
}

}  // namespace orderbase::fuzz

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  orderbase::fuzz::read_flags({*arguments, static_cast<std::size_t>(*count)});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  orderbase::fuzz::chosen_target->check({reinterpret_cast<const char*>(data), size});
  return 0;
}
