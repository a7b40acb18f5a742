// A program against the headers of release f7320ac. It includes each, and names every public function, constructor,
// field, constant and enumerator with its released type, so it stops compiling or linking when one is lost.
// Add to it at a release, and never change a line to follow the code.

#include <gtest/gtest.h>
#include <algorithm>

#include "dictstorm/analysis/causes.h"
#include "dictstorm/analysis/comparison.h"
#include "dictstorm/analysis/findings.h"
#include "dictstorm/analysis/gaps.h"
#include "dictstorm/analysis/gates.h"
#include "dictstorm/analysis/metrics.h"
#include "dictstorm/analysis/statistics.h"
#include "dictstorm/analysis/warnings.h"
#include "dictstorm/base/clock.h"
#include "dictstorm/base/embedded.h"
#include "dictstorm/base/encoding.h"
#include "dictstorm/base/error.h"
#include "dictstorm/base/file.h"
#include "dictstorm/base/json_fields.h"
#include "dictstorm/base/log.h"
#include "dictstorm/base/names.h"
#include "dictstorm/base/parallel.h"
#include "dictstorm/base/process.h"
#include "dictstorm/base/stop.h"
#include "dictstorm/base/team.h"
#include "dictstorm/base/text.h"
#include "dictstorm/base/units.h"
#include "dictstorm/base/version.h"
#include "dictstorm/cli/command.h"
#include "dictstorm/cli/connection_flags.h"
#include "dictstorm/cli/manual.h"
#include "dictstorm/cli/measuring_command.h"
#include "dictstorm/cli/program.h"
#include "dictstorm/commands/context.h"
#include "dictstorm/commands/create.h"
#include "dictstorm/commands/delivery.h"
#include "dictstorm/commands/demo.h"
#include "dictstorm/commands/drop.h"
#include "dictstorm/commands/explain.h"
#include "dictstorm/commands/measurement.h"
#include "dictstorm/commands/option.h"
#include "dictstorm/commands/plan.h"
#include "dictstorm/commands/run.h"
#include "dictstorm/commands/shape_spec.h"
#include "dictstorm/commands/status.h"
#include "dictstorm/commands/watch.h"
#include "dictstorm/dataset/builder.h"
#include "dictstorm/dataset/catalog.h"
#include "dictstorm/dataset/creation.h"
#include "dictstorm/dataset/ddl_session.h"
#include "dictstorm/dataset/disk_guard.h"
#include "dictstorm/dataset/footprint.h"
#include "dictstorm/dataset/manifest.h"
#include "dictstorm/dataset/manifest_store.h"
#include "dictstorm/dataset/ownership.h"
#include "dictstorm/dataset/removal.h"
#include "dictstorm/dataset/verification.h"
#include "dictstorm/db/client_options.h"
#include "dictstorm/db/connection.h"
#include "dictstorm/db/grants.h"
#include "dictstorm/db/option_file.h"
#include "dictstorm/db/server_info.h"
#include "dictstorm/db/sql_error.h"
#include "dictstorm/db/target.h"
#include "dictstorm/engine/collector.h"
#include "dictstorm/engine/event_loop.h"
#include "dictstorm/engine/evidence_log.h"
#include "dictstorm/engine/gap_detector.h"
#include "dictstorm/engine/helper_pool.h"
#include "dictstorm/engine/merge.h"
#include "dictstorm/engine/ordered_pass.h"
#include "dictstorm/engine/recorder.h"
#include "dictstorm/engine/replay.h"
#include "dictstorm/engine/thinned.h"
#include "dictstorm/engine/touched_tables.h"
#include "dictstorm/plan/batches.h"
#include "dictstorm/plan/blueprint.h"
#include "dictstorm/plan/ddl.h"
#include "dictstorm/plan/forecast.h"
#include "dictstorm/plan/mix.h"
#include "dictstorm/plan/pacer.h"
#include "dictstorm/plan/picker.h"
#include "dictstorm/plan/random.h"
#include "dictstorm/plan/row_values.h"
#include "dictstorm/plan/schema_template.h"
#include "dictstorm/plan/shape.h"
#include "dictstorm/plan/sql_script.h"
#include "dictstorm/plan/table_clauses.h"
#include "dictstorm/plan/template_names.h"
#include "dictstorm/plan/template_session.h"
#include "dictstorm/plan/workload.h"
#include "dictstorm/probe/instrumentation.h"
#include "dictstorm/probe/probes.h"
#include "dictstorm/probe/profiler.h"
#include "dictstorm/probe/sampler.h"
#include "dictstorm/probe/status_parser.h"
#include "dictstorm/report/charts.h"
#include "dictstorm/report/comparison_report.h"
#include "dictstorm/report/document.h"
#include "dictstorm/report/flame_graph.h"
#include "dictstorm/report/html.h"
#include "dictstorm/report/junit.h"
#include "dictstorm/report/progress.h"
#include "dictstorm/report/summary.h"
#include "dictstorm/report/verdict.h"
#include "dictstorm/result/histogram.h"
#include "dictstorm/result/journal.h"
#include "dictstorm/result/json.h"
#include "dictstorm/result/result.h"
#include "dictstorm/sandbox/installation.h"
#include "dictstorm/sandbox/marker.h"
#include "dictstorm/sandbox/profile.h"
#include "dictstorm/sandbox/sandbox.h"
#include "dictstorm/sandbox/validation.h"
#include "dictstorm/study/fit_report.h"
#include "dictstorm/study/preflight.h"
#include "dictstorm/study/runner.h"
#include "dictstorm/study/study.h"
#include "dictstorm/study/study_file.h"
#include "dictstorm/study/study_report.h"
#include "dictstorm/study/trial.h"

namespace dictstorm {

namespace {

int linked = 0;

template <typename Pointer>
void keep(Pointer pointer) {
  const volatile Pointer kept = pointer;
  linked += static_cast<int>(kept != nullptr);
}

template <typename Signature>
void function(Signature* pointer) {
  keep(pointer);
}

template <typename Signature, typename Class>
void method(Signature Class::* pointer) {
  keep(pointer);
}

template <typename Class, typename... Arguments>
void constructor() {
  keep(+[](Arguments... arguments) { [[maybe_unused]] const Class made(std::forward<Arguments>(arguments)...); });
}

template <typename Value>
void constant(const Value& value) {
  keep(&value);
}

template <typename Enum>
constexpr bool are_numbered_in_order(std::initializer_list<Enum> values) {
  int next = 0;
  return std::ranges::all_of(values, [&](Enum value) { return static_cast<int>(value) == next++; });
}

/// Whether a struct can still be initialised from its released fields, in their order.
template <typename Struct, typename... Types>
constexpr bool kStartsWith = requires { Struct{std::declval<Types>()...}; };

void use_analysis() {
  static_assert(kStartsWith<Span, double, double> && requires(Span it) {
    it.from_s;
    it.to_s;
  });
  method<double(const Span&) const>(&Span::overlap);
  function<Span(const Stall&)>(&span_of);
  function<Span(const Interval&)>(&span_of);
  static_assert(kStartsWith<Evidence, std::span<const Sample>, std::span<const Reading>, std::span<const Span>> &&
                requires(Evidence it) {
                  it.samples;
                  it.readings;
                  it.client_pauses;
                });
  function<void(Stall&, const Evidence&)>(&explain_stall);
  method<std::optional<Span>(const Sample&)>(&EpisodeFinder::add);
  method<std::optional<Span>() const>(&EpisodeFinder::open);
  method<bool() const>(&EpisodeFinder::suspicious);
  static_assert(are_numbered_in_order({Verdict::better, Verdict::worse, Verdict::no_change, Verdict::inconclusive}));
  static_assert(!names_of(Verdict{}).names.empty());
  static_assert(kStartsWith<MetricChange, std::string, Unit, std::optional<double>, std::optional<double>, bool,
                            std::optional<double>, std::optional<Range>, Verdict, Verdict> &&
                requires(MetricChange it) {
                  it.name;
                  it.unit;
                  it.base;
                  it.next;
                  it.relative;
                  it.change;
                  it.interval;
                  it.verdict;
                  it.leaning;
                });
  static_assert(kStartsWith<Difference, std::string, std::string, std::string, bool> && requires(Difference it) {
    it.name;
    it.base;
    it.next;
    it.partly_recorded;
  });
  static_assert(kStartsWith<Comparison, Verdict, std::vector<MetricChange>, std::vector<Difference>,
                            std::vector<Difference>, bool> &&
                requires(Comparison it) {
                  it.verdict;
                  it.metrics;
                  it.variables;
                  it.workload;
                  it.incomplete;
                });
  function<Comparison(std::span<const Result>, std::span<const Result>, double)>(&compare_results);
  constant(kEvictionPeriod);
  constant(kLargestDefinitionCache);
  constant(kMemoryPerCachedTable);
  function<std::vector<Slowdown>(const std::vector<Interval>&)>(&find_slowdowns);
  function<std::optional<double>(const std::vector<Stall>&)>(&find_period);
  function<Cure(std::uint64_t)>(&cure_for);
  function<std::optional<Error>(const Result&)>(&failure_of);
  function<void(Result&)>(&add_findings);
  static_assert(kStartsWith<Gap, double, double, double, bool> && requires(Gap it) {
    it.silent_from_s;
    it.busy_from_s;
    it.end_s;
    it.ended;
  });
  method<Span() const>(&Gap::stalled);
  function<std::vector<Gap>(const std::vector<Gap>&, const std::vector<Gap>&)>(&common_gaps);
  function<void(std::vector<Interval>&, const std::vector<Stall>&)>(&mark_stalled_time);
  static_assert(kStartsWith<Gate, std::string, const Metric*, std::string, double> && requires(Gate it) {
    it.text;
    it.metric;
    it.comparison;
    it.limit;
  });
  function<std::vector<Gate>(std::string_view)>(&parse_gates);
  function<GateOutcome(const Gate&, const Result&)>(&check_gate);
  function<std::string(const GateOutcome&)>(&describe);
  static_assert(are_numbered_in_order({Unit::seconds, Unit::count, Unit::share, Unit::bytes}));
  static_assert(kStartsWith<Metric, std::string_view, Unit, std::optional<double> (*)(const Result&)> &&
                requires(Metric it) {
                  it.name;
                  it.unit;
                  it.value;
                });
  function<std::span<const Metric>()>(&all_metrics);
  function<const Metric&(std::string_view)>(&find_metric);
  function<std::optional<double>(const Result&, std::string_view)>(&metric_value);
  function<std::vector<double>(std::span<const Result>, const Metric&)>(&metric_values);
  function<std::optional<double>(std::span<const Result>, const Metric&)>(&metric_mean);
  function<std::string(Unit, std::optional<double>)>(&format_metric);
  function<bool(const Result&, Cause)>(&ended_in_stall);
  function<bool(const Result&)>(&can_see_waits);
  function<std::optional<double>(std::vector<double>, double)>(&quantile);
  static_assert(kStartsWith<Estimate, double, double, double> && requires(Estimate it) {
    it.mean;
    it.variance;
    it.freedom;
  });
  function<Estimate(std::span<const double>)>(&estimate_mean);
  function<Estimate(std::span<const double>)>(&estimate_series_mean);
  static_assert(kStartsWith<Range, double, double> && requires(Range it) {
    it.low;
    it.high;
  });
  function<std::optional<Range>(const Estimate&, const Estimate&)>(&difference_interval);
  static_assert(kStartsWith<PowerLaw, double, double> && requires(PowerLaw it) {
    it.factor;
    it.exponent;
  });
  method<double(double) const>(&PowerLaw::operator());
  function<std::optional<PowerLaw>(std::span<const double>, std::span<const double>)>(&fit_power_law);
  static_assert(kStartsWith<Quadratic, double, double> && requires(Quadratic it) {
    it.linear;
    it.square;
  });
  method<double(double) const>(&Quadratic::operator());
  function<std::optional<Quadratic>(std::span<const double>, std::span<const double>)>(&fit_quadratic);
  function<std::vector<Warning>(const Result&)>(&find_warnings);
}

void use_base() {
  function<double(Duration)>(&to_seconds);
  function<Duration(double)>(&from_seconds);
  function<double(TimePoint)>(&seconds_since);
  function<bool(Duration, const std::stop_token&)>(&sleep_for);
  function<std::string()>(&utc_now);
  static_assert(kStartsWith<EmbeddedFile, std::string_view, std::string_view> && requires(EmbeddedFile it) {
    it.name;
    it.text;
  });
  function<bool(std::string_view)>(&is_utf16);
  function<std::string(std::string_view)>(&normalise_text);
  function<bool(std::string&)>(&make_utf8);
  function<std::string(std::string_view)>(&decode_text);
  static_assert(are_numbered_in_order({ExitCode::done, ExitCode::gate_failed, ExitCode::usage, ExitCode::environment}));
  static_assert(static_cast<int>(ExitCode::interrupted) == 130);
  constructor<Error, ExitCode, const std::string&>();
  method<ExitCode() const>(&Error::exit_code);
  function<Error()>(&interrupted);
  function<std::string()>(&last_system_error);
  constant(kMiB);
  constructor<FileDescriptor, int>();
  constructor<FileDescriptor, FileDescriptor&&>();
  method<int() const>(&FileDescriptor::get);
  function<std::string(const fs::path&, std::size_t)>(&read_input);
  function<std::optional<std::string>(const fs::path&)>(&try_read);
  function<bool(int, std::string_view)>(&write_all);
  function<fs::path(const fs::path&)>(&resolved);
  function<bool(const fs::path&)>(&is_special);
  function<void(const fs::path&, std::string_view)>(&write_file);
  function<void(const fs::path&)>(&require_writable);
  function<fs::path(const fs::path&, std::string_view)>(&make_private_folder);
  constructor<TemporaryFolder, std::string_view>();
  method<const fs::path&() const>(&TemporaryFolder::path);
  function<std::string(const Json&, int)>(&dump);
  function<void(std::string_view)>(&log_line);
  function<void(std::string_view)>(&show_progress_bar);
  function<bool()>(&stderr_is_terminal);
  function<void(std::string_view)>(&print_output);
  function<void(std::string_view, std::size_t, const std::stop_token&,
                const std::function<void(std::size_t, const std::stop_token&)>&)>(&run_parallel);
  static_assert(kStartsWith<Launch, std::vector<std::string>, std::map<std::string, std::string>, fs::path, fs::path,
                            fs::path, bool> &&
                requires(Launch it) {
                  it.arguments;
                  it.environment;
                  it.output;
                  it.errors;
                  it.folder;
                  it.outlives_us;
                });
  constructor<Process, const Launch&>();
  method<pid_t() const>(&Process::pid);
  method<void(int) const>(&Process::signal);
  method<std::optional<int>()>(&Process::poll);
  method<int(const std::stop_token&)>(&Process::wait);
  method<double() const>(&Process::cpu_seconds);
  method<void()>(&Process::release);
  static_assert(kStartsWith<Finished, int, std::string, std::string, double> && requires(Finished it) {
    it.exit_code;
    it.output;
    it.errors;
    it.cpu_seconds;
  });
  function<Finished(Launch, const std::stop_token&)>(&run_program);
  function<std::optional<fs::path>(std::string_view, const std::vector<fs::path>&)>(&find_program);
  function<std::optional<std::string>(const char*)>(&environment_variable);
  function<std::string()>(&user_name);
  function<std::string()>(&host_name);
  static_assert(kStartsWith<ProcessUsage, double, double, double> && requires(ProcessUsage it) {
    it.cpu_seconds;
    it.resident_bytes;
    it.peak_resident_bytes;
  });
  function<std::optional<ProcessUsage>(pid_t)>(&process_usage);
  function<double()>(&own_cpu_seconds);
  function<double()>(&thread_cpu_seconds);
  function<std::uint64_t()>(&raise_open_file_limit);
  function<std::stop_token()>(&stop_on_signals);
  constructor<ChildStop, const std::stop_token&>();
  method<std::stop_token() const>(&ChildStop::token);
  method<void()>(&ChildStop::request);
  function<std::jthread(std::string, std::function<void(const std::stop_token&)>)>(&named_thread);
  constructor<ScopeExit, std::function<void()>>();
  constructor<Team>();
  method<std::size_t() const>(&Team::rank);
  method<std::size_t() const>(&Team::size);
  method<std::vector<std::string>(const std::string&)>(&Team::exchange);
  method<bool() const>(&Team::leads);
  method<std::string(const std::string&)>(&Team::from_leader);
  method<std::uint64_t(std::uint64_t) const>(&Team::share_of);
  function<std::string(std::string_view)>(&to_lower);
  function<std::string(std::string_view)>(&to_upper);
  function<bool(std::string_view, std::string_view)>(&equals_ignoring_case);
  function<bool(std::string_view, std::initializer_list<std::string_view>)>(&is_one_of);
  function<bool(std::string_view, std::string_view)>(&contains);
  function<bool(char)>(&is_digit);
  function<bool(char)>(&is_space);
  function<std::string_view(std::string_view)>(&trim);
  function<std::vector<std::string_view>(std::string_view, char)>(&split);
  function<std::string(std::string_view, std::string_view, std::string_view)>(&replace_all);
  function<std::optional<std::string_view>(std::string_view, std::string_view)>(&text_after);
  function<std::string(std::string_view)>(&printable);
  function<std::string(std::string_view)>(&shell_quote);
  function<std::string(std::string_view)>(&quote_identifier);
  function<std::string(std::string_view)>(&quote_string);
  function<std::uint64_t(std::string_view)>(&fingerprint);
  function<double(std::uint64_t)>(&as_real);
  function<std::uint64_t(std::string_view)>(&parse_count);
  function<Duration(std::string_view)>(&parse_duration);
  function<double(std::string_view)>(&parse_number);
  constant(kUnknown);
  function<std::string(std::uint64_t)>(&format_count);
  function<std::string(std::uint64_t, std::string_view)>(&count_of);
  function<std::string(std::optional<double>)>(&format_number);
  function<std::string(std::optional<double>)>(&format_bytes);
  function<std::string(std::optional<double>)>(&format_seconds);
  function<std::string(std::optional<double>)>(&format_share);
  function<std::string()>(&program_version);
}

void use_cli() {
  static_assert(kStartsWith<Invocation, std::stop_token, Team&, std::string, std::vector<std::string>, bool,
                            std::optional<std::string>> &&
                requires(Invocation it) {
                  it.stop;
                  it.team;
                  it.command_line;
                  it.operands;
                  it.password_given;
                  it.password;
                });
  static_assert(kStartsWith<Command, std::string, std::string, std::string, std::string, Options,
                            std::function<ExitCode(const Invocation&)>> &&
                requires(Command it) {
                  it.name;
                  it.summary;
                  it.example;
                  it.operands;
                  it.options;
                  it.action;
                });
  function<Command()>(&demo_command);
  function<Command()>(&plan_command);
  function<Command()>(&create_command);
  function<Command()>(&run_command);
  function<Command()>(&status_command);
  function<Command()>(&drop_command);
  function<Command()>(&watch_command);
  function<Command()>(&explain_command);
  function<Command()>(&report_command);
  function<Command()>(&compare_command);
  function<Command()>(&study_command);
  function<Command()>(&sandbox_command);
  function<Command(std::vector<Command> (*)())>(&generate_command);
  function<std::vector<Command>()>(&all_commands);
  function<void(const Invocation&, std::size_t, std::size_t, std::string_view)>(&require_operands);
  method<Options()>(&ConnectionFlags::options);
  method<bool(const Invocation&) const>(&ConnectionFlags::any_given);
  method<Context(const Invocation&) const>(&ConnectionFlags::context);
  function<std::vector<std::string>(std::span<char*>, Invocation&)>(&take_password);
  function<std::string(std::string_view, const std::vector<Command>&)>(&overview);
  function<std::string(std::string_view, const Command&)>(&command_help);
  function<std::string(const std::vector<Command>&)>(&man_page);
  function<std::string(const std::vector<Command>&)>(&bash_completion);
  function<std::string(const std::vector<Command>&)>(&zsh_completion);
  function<std::string(const std::vector<Command>&)>(&options_reference);
  function<int(std::string_view, const std::vector<Command>&, std::span<char*>, Team&, const std::stop_token&)>(
      &run_program_with);
}

void use_commands() {
  static_assert(kStartsWith<Context, Target, std::stop_token, Team&, std::string, bool> && requires(Context it) {
    it.target;
    it.stop;
    it.team;
    it.command_line;
    it.quiet;
  });
  function<Option(std::string&)>(&dataset_option);
  static_assert(std::is_same_v<decltype(Contact::connection), Connection>);
  static_assert(std::is_same_v<decltype(Contact::server), ServerInfo>);
  constructor<Contact, const Context&>();
  static_assert(kStartsWith<CreateSpec, ShapeSpec, CreationSpec, Duration, SamplingSpec> && requires(CreateSpec it) {
    it.shape;
    it.creation;
    it.reconnect_timeout;
    it.sampling;
  });
  function<Options(CreateSpec&)>(&create_options);
  function<Option(Duration&)>(&reconnect_option);
  function<Measured(const Context&, const CreateSpec&, const ShapeRequest&, const fs::path&)>(&create_dataset);
  static_assert(kStartsWith<Delivery, fs::path, fs::path, fs::path, fs::path, std::vector<Gate>> &&
                requires(Delivery it) {
                  it.out;
                  it.html;
                  it.junit;
                  it.markdown;
                  it.gates;
                });
  method<void(const std::vector<std::string>&) const>(&Delivery::check_paths);
  function<Options(Delivery&)>(&report_options);
  function<Option(Delivery&)>(&out_option);
  static_assert(kStartsWith<Measured, Result, std::optional<Error>> && requires(Measured it) {
    it.result;
    it.failure;
  });
  function<void(const std::vector<Gate>&, Result&)>(&apply_gates);
  function<bool(const Result&, std::string_view)>(&log_failed_gates);
  function<ExitCode(Measured, const Delivery&)>(&deliver);
  static_assert(kStartsWith<DemoSpec, fs::path, std::uint64_t, std::uint64_t, Duration> && requires(DemoSpec it) {
    it.mysqld;
    it.schemas;
    it.tables;
    it.time;
  });
  function<Options(DemoSpec&)>(&demo_options);
  function<Measured(const DemoSpec&, const fs::path&, const std::string&, const std::stop_token&)>(&run_demo);
  static_assert(kStartsWith<DropSpec, std::string, std::uint64_t, std::uint64_t, Duration, SamplingSpec> &&
                requires(DropSpec it) {
                  it.dataset;
                  it.connections;
                  it.batch;
                  it.reconnect_timeout;
                  it.sampling;
                });
  function<Options(DropSpec&)>(&drop_options);
  function<Document(const Context&, const DropSpec&)>(&preview_drop);
  function<Measured(const Context&, const DropSpec&, const fs::path&, const std::function<void(const std::string&)>&)>(
      &drop_dataset);
  function<std::vector<SavedSnapshot>(const fs::path&)>(&read_snapshots);
  function<Document(const std::vector<SavedSnapshot>&)>(&describe);
  static_assert(kStartsWith<SamplingSpec, Duration, Duration, bool> && requires(SamplingSpec it) {
    it.stall_threshold;
    it.sample_interval;
    it.instrument;
  });
  function<Options(SamplingSpec&)>(&sampling_options);
  function<Result(std::string, const Context&, const ServerInfo&)>(&result_header);
  constructor<Measurement, const Context&, const ServerInfo&, const SamplingSpec&, CollectorSpec, Result>();
  method<Collector&()>(&Measurement::collector);
  method<Measured(const std::function<void(Recorder&)>&)>(&Measurement::time_ddl);
  static_assert(kStartsWith<Option, std::string, std::string, std::string, std::function<void(std::string_view)>, char,
                            bool, bool, bool> &&
                requires(Option it) {
                  it.name;
                  it.value;
                  it.help;
                  it.set;
                  it.letter;
                  it.repeats;
                  it.takes_list;
                  it.about_connection;
                });
  method<void(std::string_view) const>(&Option::apply);
  function<Options(Options, const Options&)>(&operator+);
  function<Option(std::string, std::string, bool&)>(&switch_option);
  function<Option(std::string, std::string, std::string, std::string&)>(&text_option);
  function<Option(std::string, std::string, std::string, fs::path&)>(&path_option);
  function<Option(std::string, std::string, std::uint64_t&, std::uint64_t, std::uint64_t)>(&count_option);
  function<Option(std::string, std::string, Duration&, Duration)>(&duration_option);
  function<Option(Option)>(&repeating);
  function<Document(const Shape&, const std::optional<ServerInfo>&)>(&plan_document);
  function<void(const Shape&, const ServerInfo&)>(&log_preflight);
  function<void(const Shape&, const std::stop_token&)>(&print_script);
  static_assert(kStartsWith<RunSpec, std::string, WorkloadSpec, std::optional<std::uint64_t>, ReplaySpec, SamplingSpec,
                            bool, fs::path> &&
                requires(RunSpec it) {
                  it.dataset;
                  it.workload;
                  it.seed;
                  it.replay;
                  it.sampling;
                  it.profile_server;
                  it.profile_folder;
                });
  method<void() const>(&RunSpec::check);
  function<Options(RunSpec&)>(&run_options);
  function<Measured(const Context&, const RunSpec&, const fs::path&)>(&run_workload);
  static_assert(kStartsWith<ShapeSpec, Shape, fs::path, std::string, std::string> && requires(ShapeSpec it) {
    it.shape;
    it.template_file;
    it.columns;
    it.table_options;
  });
  function<Options(ShapeSpec&)>(&shape_options);
  constructor<ShapeRequest, ShapeSpec>();
  method<Shape(Dialect, bool) const>(&ShapeRequest::resolve);
  static_assert(kStartsWith<StatusSpec, std::string, bool, bool> && requires(StatusSpec it) {
    it.dataset;
    it.verify;
    it.footprint;
  });
  function<Options(StatusSpec&)>(&status_options);
  static_assert(kStartsWith<Status, Document, bool, Result> && requires(Status it) {
    it.document;
    it.intact;
    it.result;
  });
  function<Status(const Context&, const StatusSpec&)>(&dataset_status);
  static_assert(kStartsWith<WatchSpec, Duration, SamplingSpec> && requires(WatchSpec it) {
    it.time;
    it.sampling;
  });
  function<Options(WatchSpec&)>(&watch_options);
  function<Measured(const Context&, const WatchSpec&, const fs::path&)>(&watch_server);
}

void use_dataset() {
  constructor<Builder, const Shape&, const ServerInfo&, std::uint64_t, Recorder&>();
  method<void(DdlSession&, const Batch&, const std::stop_token&)>(&Builder::build);
  method<void(std::uint64_t)>(&Builder::forget_schemas_below);
  method<std::uint64_t() const>(&Builder::tables_passed);
  constructor<StepError, const SqlError&, const std::string&>();
  function<void(Connection&, const std::string&, const std::function<void(const SchemaObject&)>&)>(&for_each_object);
  function<std::map<std::string, std::string>(Connection&, const std::string&)>(&triggers_in);
  function<std::vector<std::uint64_t>(Connection&, const Shape&, const Batch&)>(&existing_tables);
  function<std::vector<std::uint64_t>(Connection&, const Shape&)>(&existing_schemas);
  function<std::vector<std::uint64_t>(Connection&, const Shape&)>(&existing_tablespaces);
  function<bool(Connection&, const std::string&)>(&schema_exists);
  function<bool(Connection&, const std::string&)>(&tablespace_exists);
  function<std::vector<std::string>(Connection&, const std::string&)>(&tables_in_tablespace);
  function<void(Connection&, const ServerInfo&, const std::string&, const std::string&)>(&change_schema);
  function<void(Connection&, Shape&)>(&learn_columns);
  static_assert(kStartsWith<CreationSpec, std::size_t, std::uint64_t, bool, std::optional<std::uint64_t>> &&
                requires(CreationSpec it) {
                  it.connections;
                  it.batch;
                  it.force;
                  it.keep_free;
                });
  function<void(const Shape&, std::uint64_t, const CreationSpec&, Builder&, std::vector<DdlSession>&, Team&,
                const std::stop_token&, const std::function<void(std::uint64_t, std::uint64_t)>&)>(&build_tables);
  constructor<Creation, DdlAccess, const ServerInfo&, const Shape&, const CreationSpec&, Team&>();
  method<const Manifest&() const>(&Creation::manifest);
  method<void()>(&Creation::prepare);
  method<void(Recorder&)>(&Creation::run);
  method<std::uint64_t() const>(&Creation::tables_existing);
  method<Error(const Error&) const>(&Creation::explain);
  static_assert(kStartsWith<DdlAccess, Target, std::stop_token, Duration> && requires(DdlAccess it) {
    it.target;
    it.stop;
    it.reconnect_timeout;
  });
  static_assert(std::is_same_v<decltype(DdlSession::on_error), std::function<void(const SqlError&)>>);
  constructor<DdlSession, DdlAccess, std::string, Duration, std::string>();
  method<void(const std::function<void(Connection&, bool)>&, const std::stop_token&)>(&DdlSession::run);
  method<void(std::string_view)>(&DdlSession::execute);
  method<Rows(std::string_view)>(&DdlSession::query);
  method<void(const std::string&)>(&DdlSession::use_settings);
  constant(kMostConnections);
  function<DdlSession(const DdlAccess&, const std::string&)>(&lock_dataset);
  function<std::vector<DdlSession>(const DdlAccess&, const std::string&, std::size_t, std::size_t, std::size_t)>(
      &open_workers);
  function<bool(Connection&, const std::string&)>(&is_dataset_in_use);
  constructor<DiskGuard, const ServerInfo&, std::optional<std::uint64_t>>();
  method<std::optional<double>() const>(&DiskGuard::room);
  method<bool()>(&DiskGuard::nearly_full);
  method<double() const>(&DiskGuard::reserve);
  function<Numbers(const ServerInfo&, const Manifest&, const std::stop_token&)>(&measure_footprint);
  constant(kManifestFormat);
  static_assert(kStartsWith<DropPass, std::uint64_t, std::vector<std::uint64_t>> && requires(DropPass it) {
    it.done;
    it.kept;
  });
  static_assert(kStartsWith<Progress, std::uint64_t, std::uint64_t, bool, bool, DropPass, DropPass, DropPass> &&
                requires(Progress it) {
                  it.claimed;
                  it.created;
                  it.proven;
                  it.dropping;
                  it.tables;
                  it.schemas;
                  it.tablespaces;
                });
  static_assert(kStartsWith<Manifest, Shape, Progress, std::string> && requires(Manifest it) {
    it.shape;
    it.progress;
    it.token;
  });
  method<bool() const>(&Manifest::complete);
  method<std::uint64_t() const>(&Manifest::claimed_schemas);
  method<std::string() const>(&Manifest::churn_prefix);
  function<DatasetSummary(const Shape&)>(&summarise);
  function<std::string(const Shape&)>(&to_json);
  function<std::string(const Progress&)>(&to_json);
  function<Manifest(std::string_view, std::string_view, std::string)>(&manifest_from_json);
  constant(kManifestTable);
  function<std::string(const std::string&)>(&manifest_schema);
  function<std::optional<Manifest>(Connection&, const std::string&)>(&load_manifest);
  function<Manifest(Connection&, const std::string&)>(&require_manifest);
  function<std::vector<std::string>(Connection&)>(&list_datasets);
  function<bool(Connection&, const std::string&)>(&has_manifest_remnant);
  function<void(Connection&, const ServerInfo&, const Manifest&)>(&create_manifest);
  function<void(Connection&, const Shape&)>(&save_shape);
  function<void(Connection&, const Manifest&)>(&save_progress);
  function<void(Connection&, const ServerInfo&, const std::string&)>(&drop_manifest);
  constructor<Ownership, const Manifest&, const ServerInfo&>();
  method<std::optional<std::uint64_t>(std::uint64_t, const SchemaObject&) const>(&Ownership::claimed_table);
  method<bool(const SchemaObject&) const>(&Ownership::is_template_object);
  method<bool(const SchemaObject&) const>(&Ownership::is_churn);
  method<bool(std::uint64_t, const SchemaObject&) const>(&Ownership::owns);
  function<std::map<std::string, std::string>(Connection&, const ServerInfo&, const Shape&, std::uint64_t)>(
      &pinned_tables);
  function<std::string(const ServerInfo&, const Shape&)>(&settings_for_dropping);
  function<std::string(const std::string&, const SchemaObject&)>(&describe);
  function<std::string(const std::string&, const SchemaObject&)>(&drop_object_sql);
  constructor<Removal, DdlSession&, const ServerInfo&, Manifest>();
  method<void()>(&Removal::require_privileges);
  method<void(std::vector<DdlSession>&, std::uint64_t, Recorder&, const std::stop_token&)>(&Removal::run);
  method<const std::set<std::string>&() const>(&Removal::obstacles);
  method<std::uint64_t() const>(&Removal::tables_left);
  static_assert(kStartsWith<Verification, std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t,
                            std::vector<std::string>, std::vector<std::string>> &&
                requires(Verification it) {
                  it.tables_found;
                  it.missing_count;
                  it.foreign_count;
                  it.churn_tables;
                  it.missing;
                  it.foreign;
                });
  function<Verification(Connection&, const ServerInfo&, const Manifest&)>(&verify);
}

void use_db() {
  static_assert(kStartsWith<ClientOptions, bool, fs::path, fs::path, std::optional<std::string>, std::string,
                            std::vector<FileOption>> &&
                requires(ClientOptions it) {
                  it.no_defaults;
                  it.defaults_file;
                  it.defaults_extra_file;
                  it.group_suffix;
                  it.login_path;
                  it.given;
                });
  function<Target(const ClientOptions&)>(&resolve_target);
  static_assert(kStartsWith<Outcome, unsigned int, std::uint64_t> && requires(Outcome it) {
    it.error;
    it.rows_changed;
  });
  constructor<Connection, const Target&, const std::stop_token&>();
  constructor<Connection, Connection&&>();
  method<void(std::string_view, const std::function<void()>&)>(&Connection::execute);
  method<void(std::string_view, const std::function<void(const Row&)>&)>(&Connection::for_each_row);
  method<Rows(std::string_view)>(&Connection::query);
  method<std::string(std::string_view)>(&Connection::value);
  method<void(bool)>(&Connection::allow_multiple_statements);
  method<Outcome(std::string_view)>(&Connection::try_execute);
  method<Outcome(std::string_view)>(&Connection::send);
  method<Outcome()>(&Connection::receive);
  method<int() const>(&Connection::socket);
  method<std::string() const>(&Connection::last_error);
  method<std::optional<int>() const>(&Connection::peer_process);
  function<void(std::size_t)>(&require_open_files);
  function<std::vector<Connection>(const Target&, std::size_t, const std::stop_token&)>(&open_pool);
  function<std::string()>(&client_library_version);
  constructor<Grants, const std::vector<std::string>&, bool>();
  method<bool(std::string_view, std::string_view) const>(&Grants::allows);
  function<Grants(Connection&, bool)>(&read_grants);
  static_assert(kStartsWith<FileOption, std::string, std::optional<std::string>, std::string> &&
                requires(FileOption it) {
                  it.name;
                  it.value;
                  it.origin;
                });
  function<std::vector<FileOption>(const fs::path&, const std::set<std::string>&)>(&read_option_file);
  function<std::vector<FileOption>(const fs::path&, const std::set<std::string>&)>(&read_login_file);
  static_assert(kStartsWith<ServerInfo, std::string, unsigned int, bool, std::map<std::string, std::string>,
                            std::optional<fs::path>, std::optional<int>> &&
                requires(ServerInfo it) {
                  it.version;
                  it.version_number;
                  it.mariadb;
                  it.variables;
                  it.data_folder;
                  it.process;
                });
  method<std::string(const std::string&) const>(&ServerInfo::variable);
  method<bool(const std::string&) const>(&ServerInfo::is_on);
  method<std::optional<std::uint64_t>(const std::string&) const>(&ServerInfo::number);
  function<unsigned int(std::string_view)>(&version_number);
  function<ServerInfo(Connection&)>(&read_server_info);
  function<void(Connection&)>(&prepare_session);
  static_assert(are_numbered_in_order({ErrorClass::retry, ErrorClass::connection, ErrorClass::crowded,
                                       ErrorClass::exists, ErrorClass::missing, ErrorClass::forbidden,
                                       ErrorClass::orphan_directory, ErrorClass::storage, ErrorClass::other}));
  function<ErrorClass(unsigned int)>(&classify);
  constructor<SqlError, unsigned int, const std::string&>();
  method<unsigned int() const>(&SqlError::code);
  method<ErrorClass() const>(&SqlError::error_class);
  method<bool(ErrorClass) const>(&SqlError::is);
  static_assert(are_numbered_in_order({Protocol::tcp, Protocol::socket}));
  static_assert(!names_of(Protocol{}).names.empty());
  static_assert(are_numbered_in_order(
      {SslMode::disabled, SslMode::preferred, SslMode::required, SslMode::verify_ca, SslMode::verify_identity}));
  static_assert(!names_of(SslMode{}).names.empty());
  static_assert(kStartsWith<Target, Protocol, std::string, unsigned int, std::string, std::string, std::string, SslMode,
                            std::map<std::string, std::string>, bool, bool, unsigned int> &&
                requires(Target it) {
                  it.protocol;
                  it.host;
                  it.port;
                  it.socket;
                  it.user;
                  it.password;
                  it.ssl_mode;
                  it.paths;
                  it.get_server_public_key;
                  it.cleartext_plugin;
                  it.connect_timeout_s;
                });
  method<std::string() const>(&Target::address);
}

void use_engine() {
  static_assert(are_numbered_in_order({Load::short_operations, Load::long_operations, Load::none}));
  static_assert(
      kStartsWith<CollectorSpec, std::vector<std::string>, Load, Duration, std::optional<Duration>, fs::path, bool,
                  std::function<void(Interval&, const std::optional<Sample>&)>, std::function<void(const Stall&)>> &&
      requires(CollectorSpec it) {
        it.kinds;
        it.load;
        it.stall_threshold;
        it.planned;
        it.journal;
        it.for_merging;
        it.on_interval;
        it.on_stall;
      });
  constructor<Collector, CollectorSpec, Result, Sampler*>();
  method<Recorder&()>(&Collector::add_recorder);
  method<void(TimePoint)>(&Collector::start);
  method<Result(TimePoint)>(&Collector::finish);
  method<const std::vector<Gap>&() const>(&Collector::gaps_for_merging);
  method<Duration() const>(&Collector::stall_threshold);
  static_assert(kStartsWith<LoopPlan, const Workload*, std::optional<double>, std::uint64_t, std::uint64_t, TimePoint,
                            TimePoint, TimePoint, std::function<Connection(const std::stop_token&)>> &&
                requires(LoopPlan it) {
                  it.workload;
                  it.rate;
                  it.stream;
                  it.streams;
                  it.start;
                  it.origin;
                  it.end;
                  it.reconnect;
                });
  static_assert(kStartsWith<LoopTotals, std::uint64_t, std::uint64_t, double, Duration> && requires(LoopTotals it) {
    it.backlog;
    it.unfinished;
    it.busy_share;
    it.blocked;
  });
  function<LoopTotals(const LoopPlan&, std::vector<Connection>, Recorder&, TouchedTables&, const std::stop_token&)>(
      &run_event_loop);
  method<std::vector<Sample>(Findings, TimePoint, JournalEntry&)>(&EvidenceLog::add);
  method<void(const Span&)>(&EvidenceLog::add_client_pause);
  method<void(Stall&)>(&EvidenceLog::explain);
  method<std::optional<Sample>(const Span&) const>(&EvidenceLog::busiest_sample);
  method<void(double)>(&EvidenceLog::forget_before);
  method<void(Result&) const>(&EvidenceLog::write_to);
  static_assert(std::is_same_v<decltype(GapDetector::Activity::busy_since), std::atomic<TimePoint>>);
  constructor<GapDetector, Duration>();
  method<GapDetector::Activity&()>(&GapDetector::add_thread);
  method<void(TimePoint, TimePoint)>(&GapDetector::start);
  method<void(TimePoint)>(&GapDetector::completed);
  method<Gap(TimePoint) const>(&GapDetector::open_gap);
  method<std::vector<Gap>()>(&GapDetector::take_closed);
  constructor<HelperPool, std::string, std::size_t>();
  method<void(std::function<void()>)>(&HelperPool::submit);
  static_assert(kStartsWith<StartingLine, TimePoint, Duration> && requires(StartingLine it) {
    it.time;
    it.uncertainty;
  });
  function<StartingLine(Team&)>(&start_together);
  static_assert(kStartsWith<HostResult, Result, std::vector<Gap>> && requires(HostResult it) {
    it.result;
    it.gaps;
  });
  function<Result(const std::vector<HostResult>&, double)>(&merge_hosts);
  function<void(Team&, Result&, const Collector&, const StartingLine&)>(&merge_across);
  static_assert(kStartsWith<OrderedPass, std::uint64_t, std::uint64_t, std::size_t, std::uint64_t,
                            std::function<void(std::size_t, std::uint64_t, const std::stop_token&)>,
                            std::function<void(std::uint64_t, std::uint64_t)>> &&
                requires(OrderedPass it) {
                  it.first;
                  it.end;
                  it.workers;
                  it.window;
                  it.work;
                  it.checkpoint;
                });
  function<void(const OrderedPass&, Team&, const std::stop_token&)>(&run_pass);
  static_assert(std::is_same_v<decltype(Tally::parts), std::vector<Tally::Part>>);
  static_assert(std::is_same_v<decltype(Tally::service), Histogram>);
  static_assert(std::is_same_v<decltype(Tally::errors), std::vector<ErrorCount>>);
  static_assert(kStartsWith<Tally::Part, Histogram, std::uint64_t, std::uint64_t, std::uint64_t> &&
                requires(Tally::Part it) {
                  it.latency;
                  it.operations;
                  it.errors;
                  it.rows_changed;
                });
  constructor<Tally, std::size_t>();
  method<void(const Tally&)>(&Tally::add);
  method<void()>(&Tally::reset);
  static_assert(kStartsWith<Completion, std::size_t, Duration, std::optional<Duration>, std::uint64_t, std::uint64_t> &&
                requires(Completion it) {
                  it.kind;
                  it.latency;
                  it.service;
                  it.operations;
                  it.rows_changed;
                });
  constructor<Recorder, std::size_t, GapDetector&>();
  method<void(const Completion&)>(&Recorder::record);
  method<void(std::size_t, unsigned int, const std::string&)>(&Recorder::record_error);
  method<void(TimePoint)>(&Recorder::answered);
  method<void(TimePoint)>(&Recorder::set_busy);
  method<void()>(&Recorder::set_idle);
  method<void(Tally&)>(&Recorder::swap);
  static_assert(kStartsWith<ReplaySpec, std::size_t, std::size_t, std::optional<double>, Duration, Duration> &&
                requires(ReplaySpec it) {
                  it.connections;
                  it.loops;
                  it.rate;
                  it.warmup;
                  it.time;
                });
  constructor<Replay, const Target&, const Workload&, const ReplaySpec&, Team&, const std::stop_token&>();
  method<Result(Collector&)>(&Replay::run);
  constructor<TouchedTables, std::uint64_t>();
  method<void(std::uint64_t)>(&TouchedTables::touch);
  method<std::uint64_t() const>(&TouchedTables::count);
  method<std::string() const>(&TouchedTables::bytes);
  method<void(const std::string&)>(&TouchedTables::add);
}

void use_plan() {
  static_assert(kStartsWith<Batch, std::uint64_t, std::uint64_t, std::uint64_t> && requires(Batch it) {
    it.schema;
    it.first_table;
    it.count;
  });
  constructor<Batches, const Shape&, std::uint64_t>();
  method<Batch(std::uint64_t) const>(&Batches::at);
  method<std::uint64_t(std::uint64_t) const>(&Batches::holding);
  method<std::uint64_t(std::uint64_t) const>(&Batches::covering);
  method<std::uint64_t(std::uint64_t) const>(&Batches::tables_before);
  static_assert(are_numbered_in_order({ColumnType::number, ColumnType::text, ColumnType::date, ColumnType::time,
                                       ColumnType::year, ColumnType::choice, ColumnType::json, ColumnType::bit}));
  static_assert(!names_of(ColumnType{}).names.empty());
  static_assert(kStartsWith<Column, std::string, ColumnType, std::uint64_t, bool, bool> && requires(Column it) {
    it.name;
    it.type;
    it.size;
    it.in_key;
    it.auto_increment;
  });
  static_assert(kStartsWith<TableModel, std::string, std::string, std::vector<Column>, bool, bool, std::string, bool,
                            std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t> &&
                requires(TableModel it) {
                  it.name;
                  it.select_list;
                  it.columns;
                  it.fillable;
                  it.has_triggers;
                  it.fallback;
                  it.innodb;
                  it.column_count;
                  it.indexes;
                  it.partitions;
                  it.fulltext_indexes;
                });
  static_assert(are_numbered_in_order({ObjectKind::table, ObjectKind::view, ObjectKind::trigger, ObjectKind::procedure,
                                       ObjectKind::function, ObjectKind::event}));
  static_assert(!names_of(ObjectKind{}).names.empty());
  static_assert(kStartsWith<SchemaObject, ObjectKind, std::string> && requires(SchemaObject it) {
    it.kind;
    it.name;
  });
  constant(kSchemaHole);
  constant(kTableHole);
  constant(kTablespaceHole);
  static_assert(kStartsWith<Step, std::string, std::string, std::uint64_t> && requires(Step it) {
    it.sql;
    it.session;
    it.line;
  });
  static_assert(kStartsWith<Blueprint, bool, std::string, std::string, std::string, std::vector<Step>,
                            std::vector<TableModel>, std::vector<SchemaObject>, bool, bool> &&
                requires(Blueprint it) {
                  it.repeated;
                  it.source;
                  it.fingerprint;
                  it.schema_options;
                  it.steps;
                  it.tables;
                  it.others;
                  it.has_foreign_keys;
                  it.columns_known;
                });
  static_assert(kStartsWith<Dialect, unsigned int, bool> && requires(Dialect it) {
    it.version;
    it.mariadb;
  });
  function<std::string(const Shape&, std::uint64_t)>(&create_schema_sql);
  function<std::string(const Shape&, std::uint64_t)>(&create_tablespace_sql);
  function<std::string(const Shape&, const Step&, std::uint64_t, std::string_view)>(&step_sql);
  function<std::string(const Shape&, std::uint64_t, const std::vector<std::uint64_t>&)>(&drop_tables_sql);
  function<bool(const Shape&, const TableModel&)>(&gets_rows);
  function<void(const Shape&, TableId, const StatementSink&)>(&emit_fill);
  function<void(const Shape&, const StatementSink&)>(&emit_script);
  static_assert(kStartsWith<Forecast, double, double, std::uint64_t, std::uint64_t> && requires(Forecast it) {
    it.bytes;
    it.binary_log_bytes;
    it.files;
    it.tablespaces;
  });
  function<Forecast(const Shape&, std::uint64_t)>(&forecast);
  static_assert(
      are_numbered_in_order({Kind::read, Kind::write, Kind::insert, Kind::update, Kind::erase, Kind::metadata,
                             Kind::show_tables, Kind::schema_tables, Kind::all_tables, Kind::churn, Kind::sql}));
  static_assert(!names_of(Kind{}).names.empty());
  function<bool(Kind)>(&is_short);
  function<bool(Kind)>(&is_write);
  static_assert(kStartsWith<Share, Kind, double> && requires(Share it) {
    it.kind;
    it.share;
  });
  function<Mix(std::string_view)>(&parse_mix);
  function<std::string(const Mix&)>(&describe);
  static_assert(kStartsWith<Pacer, double> && requires(Pacer it) { it.per_second; });
  method<Duration(std::uint64_t) const>(&Pacer::due);
  method<std::uint64_t(Duration) const>(&Pacer::due_before);
  static_assert(are_numbered_in_order(
      {Distribution::uniform, Distribution::pareto, Distribution::zipfian, Distribution::sequential}));
  static_assert(!names_of(Distribution{}).names.empty());
  static_assert(kStartsWith<AccessPattern, Distribution, double, double, std::uint64_t> && requires(AccessPattern it) {
    it.distribution;
    it.pareto_h;
    it.zipf_exponent;
    it.seed;
  });
  constructor<Picker, const AccessPattern&, std::uint64_t>();
  method<std::uint64_t(std::uint64_t, Random&) const>(&Picker::pick);
  method<std::uint64_t(std::uint64_t) const>(&Picker::scatter);
  constructor<Random, std::uint64_t, std::uint64_t>();
  method<std::uint64_t()>(&Random::next);
  method<double()>(&Random::unit);
  method<std::uint64_t(std::uint64_t)>(&Random::below);
  function<void(const Column&, std::uint64_t, fmt::memory_buffer&)>(&append_value);
  function<void(const TableModel&, std::uint64_t, fmt::memory_buffer&)>(&append_key_condition);
  function<bool(const TableModel&)>(&has_key);
  constant(kLargestTemplate);
  static_assert(kStartsWith<SkippedStatement, std::uint64_t, std::string> && requires(SkippedStatement it) {
    it.line;
    it.what;
  });
  static_assert(kStartsWith<ParsedTemplate, Blueprint, std::vector<SkippedStatement>, std::string> &&
                requires(ParsedTemplate it) {
                  it.blueprint;
                  it.skipped;
                  it.inferred_schema;
                });
  function<ParsedTemplate(std::string_view, std::string_view, Dialect)>(&parse_template);
  function<Blueprint(std::string_view, std::string_view, Dialect)>(&repeated_table);
  static_assert(are_numbered_in_order({Layout::general, Layout::file_per_table, Layout::system}));
  static_assert(!names_of(Layout{}).names.empty());
  constant(kMostTables);
  static_assert(kStartsWith<TableId, std::uint64_t, std::uint64_t> && requires(TableId it) {
    it.schema;
    it.table;
  });
  static_assert(kStartsWith<Shape, std::string, std::uint64_t, std::uint64_t, Layout, std::uint64_t, std::uint64_t,
                            bool, Blueprint> &&
                requires(Shape it) {
                  it.name;
                  it.schemas;
                  it.tables;
                  it.layout;
                  it.schemas_per_tablespace;
                  it.rows;
                  it.fill_tables_with_triggers;
                  it.blueprint;
                });
  method<std::uint64_t() const>(&Shape::total_tables);
  method<TableId(std::uint64_t) const>(&Shape::table_at);
  method<const TableModel&(std::uint64_t) const>(&Shape::model);
  method<std::uint64_t(std::uint64_t) const>(&Shape::schemas_holding);
  method<std::uint64_t(std::uint64_t) const>(&Shape::tablespaces_holding);
  method<std::uint64_t(std::uint64_t) const>(&Shape::tablespace_of);
  method<std::string(std::uint64_t) const>(&Shape::schema_name);
  method<std::string(std::uint64_t) const>(&Shape::tablespace_name);
  method<std::string(std::uint64_t) const>(&Shape::table_name);
  method<void(TableId, fmt::memory_buffer&) const>(&Shape::append_qualified_name);
  method<std::string(TableId) const>(&Shape::qualified_name);
  function<std::optional<std::uint64_t>(std::string_view, std::string_view)>(&index_in_name);
  function<void(std::string_view)>(&check_dataset_name);
  function<std::vector<std::string>(const Shape&, const Shape&)>(&shape_differences);
  static_assert(kStartsWith<Token, Token::Kind, std::string, std::uint64_t, bool> && requires(Token it) {
    it.kind;
    it.text;
    it.line;
    it.space_before;
  });
  static_assert(
      are_numbered_in_order({Token::Kind::word, Token::Kind::quoted_name, Token::Kind::string, Token::Kind::symbol}));
  method<bool(std::string_view) const>(&Token::is);
  method<bool(std::initializer_list<std::string_view>) const>(&Token::is_any);
  method<bool() const>(&Token::is_name);
  method<std::string() const>(&Token::value);
  static_assert(kStartsWith<Quoting, bool, bool> && requires(Quoting it) {
    it.ansi_quotes;
    it.backslash_escapes;
  });
  function<Error(std::uint64_t, std::string_view)>(&script_error);
  function<const Token&(const Tokens&, std::size_t)>(&token_at);
  function<std::size_t(const Tokens&)>(&created_kind_at);
  function<std::string(const Tokens&)>(&join_tokens);
  constructor<ScriptReader, std::string_view, Dialect>();
  method<std::optional<Tokens>(Quoting)>(&ScriptReader::next);
  function<void(Tokens&, std::size_t, TableModel&)>(&vet_table_clauses);
  function<std::size_t(const Tokens&, std::size_t)>(&past_parentheses);
  function<std::string(const TableModel&, Dialect)>(&placement_clause);
  static_assert(kStartsWith<TemplateNames, std::set<std::string>, std::string, std::vector<SchemaObject>> &&
                requires(TemplateNames it) {
                  it.own_schemas;
                  it.inferred_schema;
                  it.objects;
                });
  method<const SchemaObject*(std::string_view) const>(&TemplateNames::find_relation);
  function<std::vector<bool>(const Tokens&)>(&table_positions);
  function<void(Tokens&, TemplateNames&, bool)>(&retarget_names);
  constructor<TemplateSession, Dialect>();
  method<std::vector<std::string>(const Tokens&)>(&TemplateSession::apply);
  method<void()>(&TemplateSession::assume_ansi_quotes);
  method<Quoting() const>(&TemplateSession::quoting);
  method<std::string(bool) const>(&TemplateSession::sql);
  static_assert(are_numbered_in_order({Skew::tables, Skew::tenants}));
  static_assert(!names_of(Skew{}).names.empty());
  static_assert(kStartsWith<WorkloadSpec, AccessPattern, Skew, Mix, std::vector<std::string>, bool> &&
                requires(WorkloadSpec it) {
                  it.pattern;
                  it.skew;
                  it.mix;
                  it.sql;
                  it.write_triggers;
                });
  constructor<Workload, Shape, WorkloadSpec, std::string>();
  method<const Shape&() const>(&Workload::shape);
  method<const Mix&() const>(&Workload::mix);
  method<bool(bool (*)(Kind)) const>(&Workload::includes);
  method<std::size_t(std::uint64_t) const>(&Workload::choose);
  method<std::uint64_t(std::size_t, std::uint64_t, fmt::memory_buffer&) const>(&Workload::render);
}

void use_probe() {
  constructor<Instrumentation, Target, const std::stop_token&>();
  static_assert(std::is_same_v<decltype(ProbeUnavailable::state), ProbeState>);
  constructor<ProbeUnavailable, ProbeState, const std::string&>();
  static_assert(kStartsWith<Probe, std::string, std::function<Numbers(Connection&, bool)>> && requires(Probe it) {
    it.name;
    it.read;
  });
  constant(kEvictionMetrics);
  constant(kMetricIsOn);
  constant(kDictSysInstrument);
  function<std::vector<Probe>()>(&unblockable_probes);
  function<std::vector<Probe>()>(&blockable_probes);
  function<Numbers(std::optional<int>)>(&read_host);
  function<bool(const std::string&, const std::string&)>(&is_cumulative);
  constructor<Profiler, std::optional<int>, const fs::path&, const std::stop_token&>();
  method<void(std::vector<Stall>&, const std::stop_token&)>(&Profiler::finish);
  function<std::vector<Stack>(std::string_view, double, double)>(&fold_stacks);
  static_assert(kStartsWith<Poll, Sample, std::string> && requires(Poll it) {
    it.sample;
    it.text;
  });
  static_assert(kStartsWith<Findings, std::vector<Poll>, std::vector<Reading>> && requires(Findings it) {
    it.polls;
    it.readings;
  });
  constructor<Sampler, Target, std::optional<int>, Duration, const std::stop_token&>();
  method<void(bool)>(&Sampler::set_in_stall);
  method<void()>(&Sampler::restart_counters);
  method<void()>(&Sampler::finish);
  method<Findings()>(&Sampler::take_findings);
  method<std::map<std::string, ProbeReport>() const>(&Sampler::probes);
  method<Numbers() const>(&Sampler::counters);
  function<SavedSnapshot(std::string_view)>(&parse_status);
  function<std::vector<SavedSnapshot>(std::string_view)>(&parse_saved_status);
}

void use_report() {
  function<std::string(const Result&)>(&chart_data);
  function<std::string(const MetricChange&)>(&describe_change);
  function<std::string(const Comparison&)>(&describe_verdict);
  function<Document(const Comparison&)>(&describe);
  static_assert(kStartsWith<Table, std::vector<std::string>, std::vector<std::vector<std::string>>> &&
                requires(Table it) {
                  it.header;
                  it.rows;
                });
  static_assert(kStartsWith<Section, std::string, Table, std::vector<std::string>> && requires(Section it) {
    it.title;
    it.table;
    it.paragraphs;
  });
  function<std::string(const Document&)>(&to_text);
  function<std::string(const Document&)>(&to_markdown);
  function<std::string(const Section&)>(&to_html);
  function<std::string(std::string_view)>(&escape_markup);
  function<std::string(const std::vector<Stack>&)>(&flame_graph);
  function<std::string(const std::vector<NamedResult>&, const Document&, std::string_view)>(&html_report);
  static_assert(kStartsWith<NamedResult, std::string, const Result*> && requires(NamedResult it) {
    it.name;
    it.result;
  });
  function<std::string(const std::vector<NamedResult>&)>(&to_junit);
  function<std::string(const Interval&, const std::optional<Sample>&)>(&run_line);
  function<std::string(const Interval&, const std::optional<Sample>&)>(&watch_line);
  function<std::string(const Stall&)>(&stall_line);
  constructor<TableProgress, std::string, std::uint64_t>();
  method<void(const Interval&, std::uint64_t)>(&TableProgress::update);
  function<std::string(const Result&)>(&title_of);
  function<Section(const Result&)>(&totals_section);
  function<Section(const Result&)>(&kinds_section);
  function<Section(const Result&)>(&warnings_section);
  function<Section(const Result&)>(&gates_section);
  function<std::vector<const Stall*>(const Result&, std::size_t)>(&longest_stalls);
  function<Section(const Result&, std::size_t)>(&stalls_section);
  function<Document(Document)>(&without_empty);
  function<Document(const Result&)>(&summary);
  function<std::vector<std::string>(const Result&)>(&verdict);
  function<std::optional<std::string>(const Stall&)>(&hottest_path);
}

void use_result() {
  method<void(Duration)>(&Histogram::record);
  method<void(const Histogram&)>(&Histogram::add);
  method<void(const std::vector<Bucket>&)>(&Histogram::add);
  method<void()>(&Histogram::reset);
  method<std::uint64_t() const>(&Histogram::count);
  method<std::optional<Latency>() const>(&Histogram::summary);
  method<std::vector<Bucket>() const>(&Histogram::buckets);
  constructor<Journal, const fs::path&, const Result&>();
  method<void(const JournalEntry&)>(&Journal::append);
  function<std::string(const Result&)>(&result_to_json);
  function<Result(std::string_view)>(&result_from_json);
  function<Result(const fs::path&)>(&load_result);
  static_assert(kStartsWith<JournalEntry, Interval, std::vector<Sample>, std::vector<Reading>, std::vector<Stall>> &&
                requires(JournalEntry it) {
                  it.interval;
                  it.samples;
                  it.readings;
                  it.stalls;
                });
  function<std::string(const JournalEntry&)>(&journal_entry_to_json);
  static_assert(std::is_same_v<decltype(SavedSnapshot::line), std::uint64_t>);
  static_assert(std::is_same_v<decltype(SavedSnapshot::time), std::optional<std::string>>);
  static_assert(std::is_same_v<decltype(SavedSnapshot::complete), bool>);
  function<std::string(const std::vector<SavedSnapshot>&)>(&snapshots_to_json);
  constant(kResultFormat);
  static_assert(kStartsWith<Latency, double, double, double, double> && requires(Latency it) {
    it.p50;
    it.p99;
    it.p999;
    it.max;
  });
  static_assert(kStartsWith<Bucket, double, std::uint64_t> && requires(Bucket it) {
    it.ms;
    it.count;
  });
  static_assert(kStartsWith<ErrorCount, unsigned int, std::uint64_t, std::string> && requires(ErrorCount it) {
    it.code;
    it.count;
    it.message;
  });
  static_assert(kStartsWith<KindTotals, std::uint64_t, std::uint64_t, std::uint64_t, std::optional<Latency>,
                            std::vector<Bucket>> &&
                requires(KindTotals it) {
                  it.operations;
                  it.errors;
                  it.rows_changed;
                  it.latency_ms;
                  it.histogram;
                });
  static_assert(kStartsWith<Totals, std::uint64_t, std::uint64_t, double, std::optional<double>,
                            std::optional<std::uint64_t>, std::optional<Latency>, std::optional<Latency>,
                            std::optional<std::uint64_t>, std::optional<std::uint64_t>> &&
                requires(Totals it) {
                  it.operations;
                  it.errors;
                  it.seconds;
                  it.per_second;
                  it.distinct_tables;
                  it.latency_ms;
                  it.service_ms;
                  it.backlog;
                  it.unfinished;
                });
  static_assert(kStartsWith<Interval, double, double, std::uint64_t, std::uint64_t, std::optional<Latency>, double,
                            std::optional<std::uint64_t>, std::vector<Bucket>> &&
                requires(Interval it) {
                  it.start_s;
                  it.seconds;
                  it.operations;
                  it.errors;
                  it.latency_ms;
                  it.stalled_s;
                  it.tables;
                  it.histogram;
                });
  method<double() const>(&Interval::per_second);
  static_assert(are_numbered_in_order({Reply::answered, Reply::refused, Reply::unreachable, Reply::pending}));
  static_assert(!names_of(Reply{}).names.empty());
  static_assert(
      kStartsWith<Snapshot, std::optional<std::uint64_t>, std::optional<std::uint64_t>, std::optional<std::uint64_t>,
                  std::optional<bool>, std::optional<double>, std::optional<std::string>, std::optional<std::string>,
                  std::optional<std::string>, std::optional<std::uint64_t>> &&
      requires(Snapshot it) {
        it.waits;
        it.dict_sys_waiters;
        it.dict_operation_lock_waiters;
        it.eviction;
        it.longest_wait_s;
        it.holder;
        it.other_latch;
        it.main_thread_state;
        it.dictionary_bytes;
      });
  method<std::uint64_t() const>(&Snapshot::dictionary_waiters);
  static_assert(std::is_same_v<decltype(Sample::at_s), double>);
  static_assert(std::is_same_v<decltype(Sample::took_s), double>);
  static_assert(std::is_same_v<decltype(Sample::reply), Reply>);
  static_assert(kStartsWith<Reading, double, double, std::string, Numbers> && requires(Reading it) {
    it.at_s;
    it.took_s;
    it.probe;
    it.values;
  });
  static_assert(are_numbered_in_order(
      {ProbeState::ok, ProbeState::off, ProbeState::forbidden, ProbeState::absent, ProbeState::unreachable}));
  static_assert(!names_of(ProbeState{}).names.empty());
  static_assert(kStartsWith<ProbeReport, ProbeState, std::string, std::uint64_t, double> && requires(ProbeReport it) {
    it.state;
    it.detail;
    it.calls;
    it.seconds;
  });
  static_assert(are_numbered_in_order({Cause::dictionary_eviction, Cause::dictionary_latch, Cause::metadata_lock,
                                       Cause::other_latch, Cause::server_down, Cause::server_frozen,
                                       Cause::client_pause, Cause::unexplained}));
  static_assert(!names_of(Cause{}).names.empty());
  static_assert(kStartsWith<Stack, std::string, std::uint64_t> && requires(Stack it) {
    it.frames;
    it.samples;
  });
  static_assert(kStartsWith<Stall, double, double, Cause, std::vector<std::string>, std::optional<std::uint64_t>, bool,
                            bool, double, double, std::optional<std::string>, std::vector<Stack>> &&
                requires(Stall it) {
                  it.start_s;
                  it.duration_s;
                  it.cause;
                  it.evidence;
                  it.dict_sys_waiters;
                  it.ended;
                  it.estimated;
                  it.monotonic_start_s;
                  it.monotonic_end_s;
                  it.status_text;
                  it.stacks;
                });
  method<double() const>(&Stall::end_s);
  static_assert(kStartsWith<Slowdown, double, double, double, double> && requires(Slowdown it) {
    it.start_s;
    it.duration_s;
    it.per_second;
    it.usual_per_second;
  });
  static_assert(kStartsWith<Cure, std::uint64_t, std::optional<std::uint64_t>, double> && requires(Cure it) {
    it.working_set;
    it.table_definition_cache;
    it.estimated_memory_bytes;
  });
  static_assert(kStartsWith<Warning, std::string, std::string> && requires(Warning it) {
    it.id;
    it.message;
  });
  static_assert(kStartsWith<GateOutcome, std::string, std::optional<double>, bool> && requires(GateOutcome it) {
    it.condition;
    it.value;
    it.failed;
  });
  static_assert(kStartsWith<Server, std::optional<std::string>, Texts, Numbers> && requires(Server it) {
    it.version;
    it.variables;
    it.counters;
  });
  static_assert(kStartsWith<DatasetSummary, std::string, std::uint64_t, std::uint64_t, std::string, std::string,
                            std::uint64_t, bool> &&
                requires(DatasetSummary it) {
                  it.name;
                  it.schemas;
                  it.tables;
                  it.layout;
                  it.definition;
                  it.rows;
                  it.foreign_keys;
                });
  static_assert(kStartsWith<Client, std::string, std::uint64_t, std::optional<double>, std::optional<double>,
                            std::optional<double>, std::optional<double>, std::optional<double>> &&
                requires(Client it) {
                  it.version;
                  it.hosts;
                  it.clock_uncertainty_s;
                  it.cpu_s;
                  it.peak_memory_bytes;
                  it.busiest_loop_share;
                  it.blocked_s;
                });
  static_assert(kStartsWith<Result, int, std::string, bool, std::string, std::optional<double>, std::string, Texts,
                            Server, std::optional<DatasetSummary>, Client, Totals, std::map<std::string, KindTotals>,
                            std::vector<ErrorCount>, Numbers, bool, std::vector<Stall>, std::uint64_t,
                            std::optional<double>, std::vector<Slowdown>, std::optional<Cure>, std::vector<Warning>,
                            std::vector<GateOutcome>, std::map<std::string, ProbeReport>, std::vector<Sample>,
                            std::vector<Reading>, std::vector<Interval>> &&
                requires(Result it) {
                  it.format;
                  it.command;
                  it.complete;
                  it.started_at;
                  it.monotonic_origin_s;
                  it.command_line;
                  it.settings;
                  it.server;
                  it.dataset;
                  it.client;
                  it.totals;
                  it.kinds;
                  it.errors;
                  it.measures;
                  it.stalls_known;
                  it.stalls;
                  it.stalls_omitted;
                  it.stall_period_s;
                  it.slowdowns;
                  it.cure;
                  it.warnings;
                  it.gates;
                  it.probes;
                  it.samples;
                  it.readings;
                  it.intervals;
                });
  function<std::optional<double>(const Texts&, const std::string&)>(&number_in);
  function<void(std::vector<ErrorCount>&, const ErrorCount&)>(&add_errors);
}

void use_sandbox() {
  static_assert(kStartsWith<Installation, fs::path, fs::path, std::string, bool> && requires(Installation it) {
    it.mysqld;
    it.base_folder;
    it.version;
    it.mariadb;
  });
  function<Installation(const fs::path&)>(&find_installation);
  function<std::vector<std::string>(const Installation&, const fs::path&)>(&base_arguments);
  function<std::optional<fs::path>(const Installation&, const std::string&)>(&find_library);
  static_assert(kStartsWith<Marker, int, std::string, std::string, ServerSettings, bool> && requires(Marker it) {
    it.format;
    it.mysqld;
    it.socket;
    it.permanent_settings;
    it.initialised;
  });
  constant(kMarkerName);
  function<std::optional<Marker>(const fs::path&)>(&read_marker);
  function<void(const fs::path&, const Marker&)>(&write_marker);
  static_assert(are_numbered_in_order({Profile::stock, Profile::bulk}));
  static_assert(!names_of(Profile{}).names.empty());
  function<void(ServerSettings&, std::string_view)>(&add_setting);
  static_assert(kStartsWith<SandboxSpec, Profile, fs::path, ServerSettings, std::vector<std::string>, bool> &&
                requires(SandboxSpec it) {
                  it.profile;
                  it.mysqld;
                  it.settings;
                  it.preload;
                  it.outlives_us;
                });
  function<std::vector<std::string>(const SandboxSpec&, const Installation&)>(&server_options);
  function<ServerSettings(const ServerSettings&)>(&permanent_settings);
  function<std::vector<fs::path>(const SandboxSpec&, const Installation&)>(&preloaded_libraries);
  constructor<Sandbox, const fs::path&>();
  method<void(const SandboxSpec&, const std::stop_token&) const>(&Sandbox::start);
  method<bool(const std::stop_token&) const>(&Sandbox::stop);
  method<void() const>(&Sandbox::kill);
  method<void() const>(&Sandbox::remove);
  method<void(const Sandbox&) const>(&Sandbox::copy_to);
  method<std::optional<int>() const>(&Sandbox::process);
  method<Target() const>(&Sandbox::target);
  method<const fs::path&() const>(&Sandbox::folder);
  method<bool() const>(&Sandbox::exists);
  constructor<TemporarySandbox, const fs::path&>();
  function<std::optional<std::string>(const Installation&, const ServerSettings&)>(&refusal_of);
}

void use_study() {
  function<Section(const Study&, const Fit&, const StudyResults&, std::uint64_t)>(&describe_fit);
  function<void(const Study&)>(&check_machine);
  function<std::string(const Study&)>(&inputs_fingerprint);
  function<fs::path(const Study&)>(&default_study_folder);
  function<StudyResults(const Study&, const fs::path&, const std::stop_token&)>(&run_study);
  constant(kStudyFormat);
  static_assert(are_numbered_in_order({Action::create, Action::run, Action::restart, Action::footprint, Action::drop}));
  static_assert(!names_of(Action{}).names.empty());
  static_assert(kStartsWith<StudyStep, Action, std::string, CreateSpec, RunSpec, DropSpec, fs::path> &&
                requires(StudyStep it) {
                  it.action;
                  it.name;
                  it.create;
                  it.run;
                  it.drop;
                  it.restart_with;
                });
  static_assert(kStartsWith<Variant, std::string, SandboxSpec, fs::path, CreateSpec, std::vector<StudyStep>, Texts> &&
                requires(Variant it) {
                  it.name;
                  it.server;
                  it.data_folder;
                  it.dataset;
                  it.steps;
                  it.places;
                });
  static_assert(are_numbered_in_order({Curve::power, Curve::quadratic}));
  static_assert(!names_of(Curve{}).names.empty());
  static_assert(kStartsWith<Fit, std::string, std::string, Curve> && requires(Fit it) {
    it.metric;
    it.held_out;
    it.curve;
  });
  static_assert(kStartsWith<Study, std::string, std::string, std::string, std::uint64_t, std::vector<Variant>,
                            std::vector<const Metric*>, std::vector<Gate>, std::optional<Fit>, std::string> &&
                requires(Study it) {
                  it.name;
                  it.title;
                  it.question;
                  it.repeats;
                  it.variants;
                  it.metrics;
                  it.gates;
                  it.fit;
                  it.identity;
                });
  static_assert(kStartsWith<StudyOverrides, double, std::uint64_t, fs::path, ServerSettings> &&
                requires(StudyOverrides it) {
                  it.scale;
                  it.repeats;
                  it.mysqld;
                  it.settings;
                });
  function<bool(Action, const Metric&, const std::vector<StudyStep>&)>(&step_gives);
  function<std::string(const Study&, std::size_t, std::size_t, std::optional<std::size_t>)>(&trial_label);
  function<std::size_t(const Study&, const Metric&)>(&require_measured);
  function<EmbeddedFiles()>(&built_in_studies);
  static_assert(kStartsWith<StudySource, std::string, std::string, std::string, fs::path> && requires(StudySource it) {
    it.name;
    it.label;
    it.text;
    it.folder;
  });
  function<StudySource(const std::string&)>(&find_study);
  function<Study(const StudySource&, const StudyOverrides&)>(&parse_study);
  function<Document(const Study&, const StudyResults&, std::uint64_t)>(&describe);
  function<std::string(const Variant&)>(&starting_point_key);
  function<void(const Sandbox&, const Variant&, const std::stop_token&)>(&prepare_starting_point);
  function<std::vector<Result>(const Sandbox&, const Variant&, const fs::path&, const std::stop_token&)>(&run_trial);
}

}  // namespace

TEST(ReleasedHeaders, StillCompileAndLink) {
  for (const auto use : {use_analysis, use_base, use_cli, use_commands, use_dataset, use_db, use_engine, use_plan,
                         use_probe, use_report, use_result, use_sandbox, use_study})
    use();
  EXPECT_EQ(linked, 527);
}

}  // namespace dictstorm
