#include "series.h"

namespace orderbase::bench {

Traffic traffic_of(const Subject& subject, const Series& series) {
  Contender& contender = subject.contender;
  Referee& referee = subject.referee;
  return Traffic({
      [&contender] { return contender.connect(); },
      [&contender, series](std::uint64_t position) { return contender.prepare(series(position)); },
      [&referee, series](std::uint64_t position) { referee.note_sent(series(position)); },
      [&referee, series](std::uint64_t position, const Answer& answer) {
        return referee.check(series(position), answer);
      },
      [&contender] { return contender.settle(); },
  });
}

Result<Measurement> best_rate(const Subject& subject, const Series& series,
                              std::span<const std::size_t> ladder, std::size_t samples) {
  return traffic_of(subject, series).best_rate(ladder, subject.duration, samples);
}

}  // namespace orderbase::bench
