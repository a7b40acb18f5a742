#include "dictstorm/commands/watch.h"

#include "dictstorm/analysis/findings.h"
#include "dictstorm/base/log.h"
#include "dictstorm/report/progress.h"

namespace dictstorm {

Options watch_options(WatchSpec& spec) {
  return Options{duration_option("time", "How long to watch (default: until Ctrl-C)", spec.time, 10ms)} +
         sampling_options(spec.sampling);
}

Measured watch_server(const Context& context, const WatchSpec& spec, const fs::path& journal) {
  if (spec.sampling.sample_interval == 0s)
    throw usage_error("--sample-interval: watch does nothing but sample, so it cannot be 0");
  const ServerInfo server = Contact(context).server;
  const bool timed = spec.time > 0s;
  Measurement measurement(context, server, spec.sampling,
                          {.load = Load::none,
                           .planned = timed ? std::optional(spec.time) : std::nullopt,
                           .journal = journal,
                           .on_interval =
                               [&](Interval& interval, const std::optional<Sample>& sample) {
                                 if (sample || (spec.sampling.sample_interval <= 1s && interval.seconds >= 1))
                                   log_line(watch_line(interval, sample));
                               }},
                          result_header("watch", context, server));
  measurement.collector().start(Clock::now());
  const bool finished = sleep_for(timed ? spec.time : Duration(24h * 3650), context.stop);
  Measured measured{measurement.collector().finish(Clock::now())};
  measured.result.complete = finished;
  if (!finished) measured.failure = interrupted();
  add_findings(measured.result);
  return measured;
}

}  // namespace dictstorm
