#include "importer/questions.h"

#include <algorithm>

#include <fmt/format.h>

#include "importer/dry_run.h"

namespace orderbase::importer {
namespace {

// This bounds the time, since each round reads the files again.
constexpr int kMostRounds = 10;

std::string describe_sums(const ImportCounts::Sums& sums) {
  constexpr std::size_t kMostShown = 5;
  std::vector<std::string> texts;
  for (const auto& [symbol, sum] : sums) {
    if (texts.size() < kMostShown) texts.push_back(fmt::format("{} {}", sum.to_string(), symbol));
  }
  if (texts.empty()) return "nothing";
  return fmt::format("{}{}", fmt::join(texts, " and "),
                     sums.size() > kMostShown ? " and more" : "");
}

std::string describe_figures(const Result<DryRunResult>& preview, const std::string& party) {
  if (!preview) return "another question: " + preview.error().message;
  const ImportCounts& counts = preview->counts;
  std::string text = fmt::format("{} order{}, total {}, settled {}", counts.created,
                                 counts.created == 1 ? "" : "s", describe_sums(counts.totals),
                                 describe_sums(counts.settled));
  if (!party.empty())
    text += fmt::format(", balance of {} {}", excerpt(party), describe_sums(preview->balances));
  if (counts.rejected > 0) text += fmt::format(", rows rejected {}", counts.rejected);
  return text;
}

bool move_the_same_money(const DryRunResult& one, const DryRunResult& other) {
  return one.counts.created == other.counts.created && one.counts.totals == other.counts.totals &&
         one.counts.settled == other.counts.settled && one.balances == other.balances;
}

// One way to answer the questions. It collects options, and plans the files again with them.
class Answer {
 public:
  Answer(const Plan& plan, UserOptions user_options, const SurveyOptions& options)
      : first_(&plan), user_options_(std::move(user_options)), options_(options) {
    options_.rows_read = nullptr;
    for (const FilePlan& file : plan.files) sources_.found.push_back(file.spec.source);
  }

  const std::vector<Option>& given() const { return given_; }
  Questions questions() const { return failure_ ? Questions() : plan().questions; }

  void unset(Field field) { user_options_.constants.erase(field); }

  void give(const std::vector<Option>& options) {
    for (const Option& option : options) {
      if (std::ranges::count(given_, option) == 0 && user_options_.add(option))
        given_.push_back(option);
    }
    read(sources_);
  }

  void keep_only(std::size_t file) { read({.found = {sources_.found.at(file)}}); }

  Result<DryRunResult> dry_run(const std::string& party) const {
    if (failure_) return *failure_;
    return importer::dry_run(plan(), options_.threads, party);
  }

 private:
  const Plan& plan() const { return latest_ ? *latest_ : *first_; }

  void read(const Sources& sources) {
    Result<Plan> made = make_plan(sources, user_options_,
                                  first_->files.front().spec.statuses->lifecycle(), options_);
    if (made) {
      latest_ = *std::move(made);
    } else {
      failure_ = made.error();
    }
  }

  const Plan* first_;
  UserOptions user_options_;
  SurveyOptions options_;
  Sources sources_;
  std::vector<Option> given_;
  std::optional<Plan> latest_;
  std::optional<Error> failure_;
};

// Answers one question at a time, because an answer may resolve the next or raise another.
Questions follow_suggestions(Answer& answer) {
  Questions asked;
  for (int round = 0; round < kMostRounds; ++round) {
    const Questions open = answer.questions();
    if (open.empty()) break;
    const auto is_same = [&](const Question& earlier) {
      return earlier.reason == open.front().reason;
    };
    if (std::ranges::any_of(asked, is_same)) break;
    const Question& question = asked.emplace_back(open.front());
    if (question.suggested.empty()) break;
    if (question.unset) answer.unset(*question.unset);
    answer.give(question.suggested);
  }
  return asked;
}

void leave_unchanged(Answer& answer) {
  for (int round = 0; round < kMostRounds && !answer.questions().empty(); ++round) {
    std::vector<Option> options;
    for (const Question& question : answer.questions())
      options.insert(options.end(), question.unchanged.begin(), question.unchanged.end());
    answer.give(options);
  }
}

}  // namespace

Result<> ask_questions(const Plan& plan, const UserOptions& user_options,
                       const SurveyOptions& options) {
  if (plan.questions.empty()) return {};
  Answer suggested(plan, user_options, options);
  const Questions asked = follow_suggestions(suggested);
  Answer unchanged(plan, user_options, options);
  leave_unchanged(unchanged);

  std::string party;
  std::string action = "add";
  std::vector<std::string> lines;
  for (const Question& question : asked) {
    if (!question.party.empty()) party = question.party;
    if (question.unset)
      action = fmt::format("leave out --set {}, and add", info_of(*question.unset).name);
    lines.push_back(fmt::format("{}: {}", plan.files[question.files.front()].spec.source.name,
                                question.reason));
  }
  const Result<DryRunResult> as_mapped = unchanged.dry_run(party);
  if (!suggested.given().empty()) {
    const Result<DryRunResult> as_suggested = suggested.dry_run(party);
    // A swap always needs a question, because it may change balances other than the one that is
    // compared.
    const bool swaps = std::ranges::any_of(
        suggested.given(), [](const Option& option) { return option.flag == "--swap-when"; });
    if (!swaps && !asked.back().suggested.empty() && as_mapped && as_suggested &&
        move_the_same_money(*as_mapped, *as_suggested))
      return {};
    lines.push_back(fmt::format("If so, {}: {}", action, shell_words(suggested.given())));
    lines.push_back("  That gives " + describe_figures(as_suggested, party));
    if (!as_suggested && plan.files.size() > 1)
      lines.emplace_back("  Import files with different columns one at a time");
  }
  if (const std::vector<std::size_t>& files = asked.back().files; files.size() > 1) {
    for (const std::size_t file : files) {
      Answer alone(plan, user_options, options);
      alone.keep_only(file);
      lines.push_back(fmt::format("  {} alone gives {}", plan.files[file].spec.source.name,
                                  describe_figures(alone.dry_run(party), party)));
    }
  }
  lines.push_back("If not, add: " + shell_words(unchanged.given()));
  lines.push_back("  That gives " + describe_figures(as_mapped, party));
  lines.emplace_back("Nothing was written");
  return Error{ErrorCode::kInvalidParameter, fmt::to_string(fmt::join(lines, "\n"))};
}

}  // namespace orderbase::importer
