#include "measure/report.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include <fmt/format.h>

namespace orderbase::bench {
namespace {

std::string whole(double value) {
  return fmt::format("{}", fmt::group_digits(static_cast<std::uint64_t>(std::llround(value))));
}

std::string three_digits(double value) {
  return value < 999.5 ? fmt::format("{:.3g}", value) : whole(value);
}

std::string format_seconds(double seconds) {
  return seconds < 1 ? three_digits(seconds * 1'000) + " ms" : three_digits(seconds) + " s";
}

// How many times better `value` is than the best peer's, if a peer was measured.
std::optional<double> lead_over_peers(double value, const Metric& metric,
                                      std::span<const BackendResults> all_results) {
  std::optional<double> least;
  for (const BackendResults& results : all_results) {
    const auto found = results.measurements.find(metric.name);
    if (!results.is_peer || found == results.measurements.end()) continue;
    const double theirs = found->second.value;
    const double lead = metric.unit == Unit::kPerSecond ? value / theirs : theirs / value;
    least = std::min(least.value_or(lead), lead);
  }
  return least;
}

std::string verdict(const Metric& metric, double value, std::optional<double> lead) {
  const auto outcome = [](bool met) { return met ? "met" : "MISSED"; };
  if (metric.limit) {
    return fmt::format("under {}: {}", format_value(*metric.limit, metric.unit),
                       outcome(value < *metric.limit));
  }
  if (metric.floor) {
    return fmt::format("{}: {}", format_value(*metric.floor, metric.unit),
                       outcome(value >= *metric.floor));
  }
  if (!metric.times_better || !lead) return "";
  return fmt::format("{}x: {}", *metric.times_better, outcome(*lead >= *metric.times_better));
}

TableLine line_for(const Metric& metric, const BackendResults& results,
                   std::span<const BackendResults> all_results) {
  const auto& [value, timing, note] = results.measurements.at(metric.name);
  const auto lead =
      results.is_peer || metric.limit ? std::nullopt : lead_over_peers(value, metric, all_results);
  return {std::string(metric.title),
          std::string(results.title),
          format_value(value, metric.unit),
          timing ? format_seconds(timing->p50.count()) : "",
          timing ? format_seconds(timing->p99.count()) : "",
          timing ? std::to_string(timing->connections) : "",
          timing ? fmt::format("{:.2f}", timing->generator_cores) : "",
          lead ? three_digits(*lead) + "x" : "",
          results.is_peer ? "" : verdict(metric, value, lead)};
}

std::string padded(const TableLine& line, std::span<const std::size_t> widths) {
  std::string text = "|";
  for (std::size_t column = 0; column < widths.size(); ++column)
    text += fmt::format(" {:<{}} |", line.at(column), widths[column]);
  return text + '\n';
}

}  // namespace

std::string format_markdown(std::span<const TableLine> lines) {
  std::vector<std::size_t> widths(lines.front().size());
  for (const TableLine& line : lines) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      widths[column] = std::max(widths[column], line.at(column).size());
    }
  }
  std::string text = padded(lines.front(), widths) + '|';
  for (const std::size_t width : widths) text += std::string(width + 2, '-') + '|';
  text += '\n';
  for (const TableLine& line : lines.subspan(1)) text += padded(line, widths);
  return text;
}

std::string format_value(double value, Unit unit) {
  constexpr double kMebibyte = 1 << 20;
  if (unit == Unit::kPerSecond) return whole(value) + "/s";
  if (unit == Unit::kTimes) return three_digits(value) + "x";
  if (unit == Unit::kSeconds) return format_seconds(value);
  return value < kMebibyte ? whole(value) + " B" : whole(value / kMebibyte) + " MiB";
}

std::string format_table(std::span<const Metric> metrics,
                         std::span<const BackendResults> all_results) {
  std::vector<TableLine> lines{{"Work", "Backend", "Result", "p50", "p99", "Connections",
                                "Client cores", "To best peer", "Target"}};
  std::string notes;
  for (const Metric& metric : metrics) {
    bool is_first = true;
    for (const BackendResults& results : all_results) {
      if (!results.measurements.contains(metric.name)) continue;
      lines.push_back(line_for(metric, results, all_results));
      if (!is_first) lines.back().front().clear();
      is_first = false;
      if (const std::string& note = results.measurements.at(metric.name).note; !note.empty())
        notes += fmt::format("\n{}: {}.\n", metric.title, note);
    }
  }
  return format_markdown(lines) + notes;
}

}  // namespace orderbase::bench
