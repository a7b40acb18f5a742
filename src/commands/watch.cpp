#include "dictstorm/base/log.h"
#include "dictstorm/commands/measurement.h"
#include "dictstorm/probe/monitoring.h"
#include "dictstorm/probe/profiler.h"
#include "dictstorm/report/describe.h"
#include "dictstorm/result/findings.h"

namespace dictstorm {
namespace {

struct WatchSpec {
  Duration time{};  ///< 0 for until interrupted.
  SamplingSpec sampling;
  std::optional<HostAndPort> listen;

  bool profile_server = false;
  fs::path profile_folder;
  bool quiet = false;
};

/// Those that hear of stalls as they happen.
struct Listeners {
  std::optional<Exporter> exporter;
  std::optional<EventLog> events;
  std::optional<RollingProfiler> profiler;
  bool told_of_canary = false;

  void note(const Stall& stall) {
    if (exporter) exporter->note(stall);
    if (events) events->note(stall);
    if (profiler) profiler->note(stall);
  }

  void note(const ServerState& state) {
    if (exporter) exporter->note(state);
    if (events) events->note(state);
    if (profiler) profiler->note_stalled(state.stalled);
    if (state.coverage == CanaryCoverage::freezes && !std::exchange(told_of_canary, true)) {
      log_warning(
          "the canary cannot time dictionary stalls here: it needs PROCESS, and it stops where it would slow the "
          "server. A stall shorter than --sample-interval can be missed, and without PROCESS any but a freeze.");
    }
  }
};

Measured watch_server(const Context& context, const WatchSpec& spec, const fs::path& events) {
  require_sampling(spec.sampling);
  const ServerInfo server = context.connect().server;
  Result header = result_header("watch", context, server);
  Listeners listeners;
  if (spec.listen) listeners.exporter.emplace(*spec.listen);
  if (!events.empty()) listeners.events.emplace(events);
  const fs::path profile_folder = profile_folder_for(spec.profile_folder, context.journal);
  if (spec.profile_server) {
    header.settings.profile_server = true;
    listeners.profiler.emplace(
        [&context] {
          Connection connection(context.target, context.stop);
          return read_server_info(connection).process;
        },
        profile_folder, context.stop);
  }

  const bool timed = spec.time > 0s;
  Measurement measurement(
      context, server, spec.sampling,
      {.load = Load::none,
       .planned = timed ? std::optional(spec.time) : std::nullopt,
       .on_interval =
           [&](Interval& interval, const std::optional<Sample>& sample) {
             if (!spec.quiet && (sample || (spec.sampling.sample_interval <= 1s && interval.seconds >= 1)))
               log_line(watch_line(interval, sample));
           },
       .on_stall = [&](const Stall& stall) { listeners.note(stall); },
       .on_state_change = [&](const ServerState& state) { listeners.note(state); }},
      std::move(header));
  measurement.collector().start(Clock::now());
  const bool finished = sleep_for(timed ? spec.time : Duration(24h * 3650), context.stop);
  Measured measured{measurement.collector().finish(Clock::now())};
  if (!finished) measured.failure = interrupted();
  measured.note_how_it_ended();
  try {
    if (listeners.profiler) listeners.profiler->finish(measured.result.stalls);
  } catch (const Error& error) {
    measured.failure = error;
  }
  add_findings(measured.result);
  return measured;
}

struct WatchCommand {
  WatchSpec spec;
  MeasuringFlags flags;

  Options options() {
    const Options own{
        duration_option("time", "How long to watch (default: until Ctrl-C)", spec.time, 10ms),
        {"listen", "[HOST:]PORT", "Serve Prometheus metrics at /metrics, on 127.0.0.1 unless a host is given",
         [this](std::string_view text) {
           spec.listen = parse_host_and_port(text);
           if (!spec.listen) throw usage_error("'{}' is not a port or HOST:PORT, such as 9488 or 0.0.0.0:9488", text);
           if (spec.listen->host.empty()) spec.listen->host = "127.0.0.1";
         }},
        path_option("events", "FILE", "Append a line of JSON for each stall, outage and recovery; - for stdout",
                    flags.outputs.events),
        switch_option("quiet", "Print the stalls, and no line for each second", spec.quiet)};
    return own + profile_options(spec.profile_server, spec.profile_folder) + sampling_options(spec.sampling) +
           flags.options();
  }

  ExitCode run(const Invocation& invocation) const {
    const Context context = flags.begin(invocation, spec.sampling);
    return flags.finish(context, watch_server(context, spec, flags.outputs.events));
  }
};

}  // namespace

Command watch_command() {
  return make_command<WatchCommand>(
      {"watch", "Time and explain a server's stalls, without any load, and export them to monitoring",
       "watch --login-path=production --listen 9488 --events stalls.jsonl"});
}

}  // namespace dictstorm
