#include "dictstorm/base/log.h"
#include "dictstorm/base/process.h"
#include "dictstorm/commands/outlook.h"
#include "dictstorm/probe/inventory.h"
#include "dictstorm/result/findings.h"
#include "experiment/candidates.h"
#include "experiment/study.h"

namespace dictstorm {

EmbeddedFiles pinning_files();

namespace {

/// A low figure for how many cold tables a sandbox opens in a second.
constexpr double kOpensASecond = 1500;

/// A statement that prints a CREATE TABLE for each schema that matches the pattern.
std::string pinning_sql(const std::string& pattern) {
  return replace_all(replace_all(trim(pinning_files().front().text), "\n", " "), "'TENANTS'", quote_string(pattern));
}

/// Takes a figure from the server that was measured to another, by the model's figures for the two.
std::optional<double> extended(std::optional<double> measured, double model_there, double model_here) {
  if (!measured || model_there == model_here) return measured;
  return *measured > 0 && model_there > 0 ? *measured * model_here / model_there : model_here;
}

double shutdown_s(const Scenario& scenario) {
  const double kept = std::min(as_real(scenario.schemas) * scenario.tenant.evictable_entries,
                               std::max(outlook_of(scenario).cached, as_real(scenario.cache.definitions))) +
                      as_real(scenario.schemas) * scenario.tenant.never_evicted;
  return idle_pass_s(scenario.costs, kept, kept);
}

struct TuneSpec : TrialSpec {
  InspectedServer from;
  std::vector<ServerSettings> tries;
  std::optional<Sandbox> backup;  ///< The user's sandbox, whose tables take the place of a dataset.
};

/// Tries the candidates that fit the budget, as the variants of a study. Its folder is removed at the end.
class Tuner {
 public:
  Tuner(const TuneSpec& spec, const std::vector<Gate>& gates, const std::string& command_line,
        const std::stop_token& stop)
      : spec_(spec),
        stop_(stop),
        folder_(resolved(spec.folder) / fmt::format("dictstorm-tune-{:016x}", fingerprint(command_line))),
        question_{.gates = gates,
                  .run_s = to_seconds(spec.load.replay.time),
                  .stall_threshold_s = to_seconds(spec.load.sampling.stall_threshold)} {
    describe_today();
    proposals_ = propose_candidates(question_, width_, spec.tries);
    for (const Proposal& proposal : proposals_) study_.variants.push_back(variant_of(proposal));
  }

  Result run() {
    const FileDescriptor lock = claim_folder(study_, folder_);
    write_file(folder_ / "tenants", std::to_string(schemas_));
    Tuning tuning{.conditions = transformed(question_.gates, &Gate::text),
                  .measured_schemas = schemas_,
                  .host_available_bytes = available_memory_bytes()};
    if (const auto& inspected = spec_.from.result()) tuning.host_available_bytes = host_available_bytes(*inspected);
    for (std::size_t index = 0; index < proposals_.size(); ++index) try_candidate(index, tuning);
    for (std::size_t index = 0; index < proposals_.size(); ++index) {
      if (is_close(proposals_[index].candidate)) try_candidate(index, tuning);
    }
    fs::remove_all(folder_);
    tuning.candidates = transformed(proposals_, &Proposal::candidate);
    tuning.best = choose_best(tuning.candidates).name;
    if (includes(tuning.candidates, Change::pinning, &Candidate::change)) tuning.pinning_sql = pinning_sql("TENANTS");
    const Result& baseline = baseline_.at(1);
    const Scenario& chosen = proposals_.at(&tuning.chosen() - tuning.candidates.data()).scenario;
    Result result{.command = "tune",
                  .complete = true,
                  .started_at = baseline.started_at,
                  .settings = baseline.settings,
                  .server = {baseline.server.version, baseline.server.variables},
                  .dataset = baseline.dataset,
                  .client = {baseline.client.version},
                  .totals = {.seconds = seconds_since(start_)},
                  .estimates = {.costs = today().costs, .cure = cure_for(chosen)},
                  .tuning = tuning};
    result.dataset.value().schemas = today().schemas;
    result.dataset.value().tables = std::llround(as_real(today().schemas) * today().tenant.tables);
    return result;
  }

 private:
  const Scenario& today() const { return question_.scenario; }
  double seconds_left() const { return to_seconds(spec_.budget) - seconds_since(start_); }

  /// Sets the model's view of the user's server, and the size that is measured.
  void describe_today() {
    Scenario& today = question_.scenario;
    const Dialect dialect =
        find_installation(spec_.backup ? fs::path(read_marker(spec_.folder).value().mysqld) : spec_.mysqld).dialect();
    if (spec_.backup) {
      const Runner runner({.settings = spec_.settings}, {.existing = spec_.backup}, stop_);
      ServerSession session = runner.context().connect();
      today = scenario_of(take_inventory(session.connection, spec_.load.existing, stop_));
      width_ = read_width(session.connection, spec_.load.existing);
      schemas_ = today.schemas;
    } else {
      shape_ = spec_.shape.resolve(dialect, true);
      width_ = traits_of(shape_).width;
      today.tenant = traits_of(shape_).tenant;
      schemas_ = size_that_fits();
    }
    today.schemas = std::max(spec_.shape.shape.schemas, schemas_);
    today.traffic = traffic_of(spec_.load);
    today.cache = cache_settings_in(spec_.settings);
    today.dialect = dialect;
    // A calibration would give other candidates each time, and then no tune could be continued.
    const auto& inspected = spec_.from.result();
    today.costs = spec_.load.costs.value_or(inspected ? costs_for(width_, *inspected) : typical_costs(width_, dialect));
    if (inspected) today.other_entries = scenario_of(*inspected).other_entries;
    if (!spec_.backup) fit_to_scripts(today, spec_.load.workload, shape_);
    if (schemas_ < today.schemas)
      log_info("measuring {} of the {}; the model extends the figures", format_count(schemas_),
               count_of(today.schemas, "tenant"));
  }

  /// Building may take half of the budget. Each trial runs on a copy, so the disk has to hold the tables twice.
  std::uint64_t size_that_fits() const {
    if (const auto earlier = whole_number<std::uint64_t>(try_read(folder_ / "tenants").value_or(""))) return *earlier;
    const Forecast whole = forecast(shape_, ServerInfo{}.page_size());
    const double share = std::min({1.0, to_seconds(spec_.budget) / 2 / (whole.effort / kBulkCreationRate),
                                   as_real(fs::space(spec_.folder).available) / 2.5 / whole.bytes});
    return std::max<std::uint64_t>(std::llround(share * as_real(shape_.schemas)), 1);
  }

  /// At the size that is measured. The traffic and the caches shrink with the tenants.
  Scenario reduced(const Scenario& scenario) const {
    const double share = as_real(schemas_) / as_real(today().schemas);
    Scenario small = grown(scenario, share);
    small.cache.definitions = std::max<std::uint64_t>(std::llround(share * as_real(small.cache.definitions)), 400);
    small.cache.handles =
        std::max<std::uint64_t>(std::llround(share * as_real(small.cache.handles)), small.cache.handle_instances);
    return small;
  }

  /// A sweep fills the caches, so each candidate's everyday run starts with them full. Then comes a restart.
  std::vector<TrialStep> steps_for(const Scenario& small, Change change) const {
    constexpr double kLongestShutdown = 60;
    TrialStep everyday{.name = "everyday load", .run = spec_.load, .first = wait_for_idle_pass};
    everyday.run.dataset = everyday.create.shape.shape.name = shape_.name;
    everyday.run.schemas = spec_.backup ? 0 : small.schemas;
    everyday.run.replay.rate = spec_.load.replay.rate.value_or(0) * small.traffic.rate / today().traffic.rate;
    TrialStep sweep{.name = "sweep", .run = everyday.run};
    sweep.run.jobs = {.sweeps = {"SELECT 1 FROM {table} LIMIT 1"}, .at = 0s, .sweep_connections = 4};
    // After two periods a longer sweep makes no longer stall.
    const double period_s = std::min(small.dialect.eviction_period_s() + 3, question_.run_s);
    const double tables = as_real(small.schemas) * small.tenant.tables;
    const double kept =
        change == Change::pinning ? tables : as_real(std::max(small.cache.definitions, small.cache.handles));
    sweep.run.replay.time =
        from_seconds(std::ceil(std::min(tables / kOpensASecond, std::max(kept / kOpensASecond, period_s)) + period_s));
    if (change == Change::pinning) {
      sweep.first = [pattern = escape_like(shape_.name + "_") + "%"](const Context& context) {
        Connection connection(context.target, context.stop);
        for (const std::string& create : connection.column(pinning_sql(pattern))) connection.execute(create);
      };
    }
    if (shutdown_s(small) > kLongestShutdown) return {sweep, everyday};
    return {sweep, everyday, {.action = Action::restart, .name = "restart", .create = everyday.create}};
  }

  Variant variant_of(const Proposal& proposal) const {
    const Scenario small = reduced(proposal.scenario);
    Variant variant{.name = proposal.candidate.name,
                    .server = {.mysqld = spec_.mysqld, .settings = proposal.candidate.settings},
                    .dataset = {.shape = spec_.shape, .creation = {.connections = 4}},
                    .steps = steps_for(small, proposal.candidate.change),
                    .existing = spec_.backup};
    ServerSettings& settings = variant.server.settings;
    ShapeSpec& shape = variant.dataset.shape;
    if (const auto mysqld = settings.extract("mysqld")) variant.server.mysqld = mysqld.mapped();
    const auto layout = settings.extract("layout");
    if (layout) shape.shape.layout = names_of(Layout{}).parse(layout.mapped());
    settings.insert(spec_.settings.begin(), spec_.settings.end());
    settings.emplace("innodb_monitor_enable", "innodb_dict_lru_usec");
    if (schemas_ < today().schemas) {
      settings["table_definition_cache"] = std::to_string(small.cache.definitions);
      settings["table_open_cache"] = std::to_string(small.cache.handles);
    }
    if (proposal.candidate.change == Change::tables)
      shape = {.shape = {.name = shape_.name, .tables = shape_.tables},
               .columns = columns_like({width_.columns, width_.indexes, 0})};
    shape.shape.schemas = schemas_;
    if (!spec_.backup)
      choose_layout(shape, layout || spec_.layout_given, find_installation(variant.server.mysqld).dialect());
    return variant;
  }

  double seconds_needed(std::size_t index) const {
    const Candidate& candidate = proposals_[index].candidate;
    const bool builds = index == 0 || candidate.change >= Change::tables || candidate.settings.contains("mysqld") ||
                        candidate.settings.contains("layout");
    const double effort =
        builds && !spec_.backup && candidate.runs == 0 ? forecast(shape_, ServerInfo{}.page_size()).effort : 0;
    const double building_s = effort / kBulkCreationRate * as_real(schemas_) / as_real(today().schemas);
    constexpr double kAroundTheRuns = 20;
    return building_s + to_seconds(study_.variants[index].steps[0].run.replay.time) + question_.run_s + kAroundTheRuns;
  }

  /// Why a candidate is not run, or empty.
  std::string obstacle_to(std::size_t index) const {
    const Candidate& candidate = proposals_[index].candidate;
    if (index > spec_.tries.size() && proposals_.front().candidate.passed) return "not needed";
    if (spec_.backup && (candidate.change == Change::servers || candidate.change >= Change::tables))
      return "a backup is only read";
    if (outlook_of(reduced(proposals_[index].scenario)).memory_bytes > available_memory_bytes().value_or(HUGE_VAL))
      return "it needs more memory than is free here";
    if (seconds_needed(index) > seconds_left()) return "--budget ran out";
    const SandboxSpec& server = study_.variants[index].server;
    const auto refusal = why_settings_refused(find_installation(server.mysqld), server.settings);
    return refusal ? "the server does not start: " + *refusal : "";
  }

  void try_candidate(std::size_t index, const Tuning& tuning) {
    Candidate& candidate = proposals_[index].candidate;
    std::string obstacle = baseline_.empty() ? "" : obstacle_to(index);
    std::vector<Result> results;
    if (obstacle.empty()) {
      double needed_s = 0;
      for (std::size_t later = index; later < (candidate.runs > 0 ? index + 1 : proposals_.size()); ++later)
        needed_s += seconds_needed(later);
      log_info("candidate {} of {}; up to {} left", index + 1, proposals_.size(),
               format_seconds(std::round(std::max(std::min(needed_s, seconds_left()), seconds_needed(index)))));
      const auto failure = failure_in([&] { results = results_of(study_, index, candidate.runs, folder_, stop_); });
      if (failure && (baseline_.empty() || stop_.stop_requested())) throw Error(*failure);
      if (failure) obstacle = text_after(first_line_of(*failure), "': ").value_or("");
    }
    if (baseline_.empty()) baseline_ = results;
    if (results.empty() && candidate.runs > 0) return;
    // Without a run of its own, a candidate's figures start from today's.
    note_figures(candidate, results.empty() ? baseline_ : results,
                 reduced(proposals_[results.empty() ? 0 : index].scenario), proposals_[index].scenario);
    candidate.problem = results.empty() ? obstacle : problem_in(results[1], index, tuning);
    if (results.empty()) return;
    const bool passes =
        std::ranges::none_of(question_.gates, [&](const Gate& gate) { return check_gate(gate, results[1]).failed; }) &&
        (schemas_ == today().schemas || would_pass(candidate, 1));
    candidate.passed = passes && candidate.problem.empty() && (candidate.passed || candidate.runs == 0);
    if (schemas_ == today().schemas) candidate.p99_s = std::max(candidate.p99_s, metric_value(results[1], "p99"));
    candidate.restart_measured = results.size() > 2 && schemas_ == today().schemas;
    ++candidate.runs;
  }

  static void note_figures(Candidate& candidate, const std::vector<Result>& results, const Scenario& measured,
                           const Scenario& wanted) {
    const Outlook there = outlook_of(measured);
    const Outlook here = outlook_of(wanted);
    const auto keep_worst = [](auto& figure, std::optional<double> value) { figure = std::max(figure, value); };
    keep_worst(candidate.stall_s, extended(metric_value(results[1], "stall_max"), there.stall_s, here.stall_s));
    keep_worst(candidate.after_sweep_s, extended(metric_value(results[0], "stall_max"), there.after_sweep_s.value_or(0),
                                                 here.after_sweep_s.value_or(0)));
    if (const auto spent_s = metric_value(results[1], "server_eviction_time"))
      keep_worst(candidate.eviction_share,
                 extended(*spent_s / results[1].totals.seconds, there.lost_share, here.lost_share));
    if (const auto bytes = std::max(metric_value(results[0], "peak_memory"), metric_value(results[1], "peak_memory")))
      keep_worst(candidate.memory_bytes, *bytes + here.memory_bytes - there.memory_bytes);
    keep_worst(candidate.restart_s,
               shutdown_s(wanted) + (results.size() > 2 ? results[2].totals.seconds - shutdown_s(measured) : 0));
  }

  /// Why a run does not show that its candidate works, or empty.
  std::string problem_in(const Result& run, std::size_t index, const Tuning& tuning) const {
    ServerSettings asked = study_.variants[index].server.settings;
    asked.erase("open_files_limit");
    for (const std::string& sentence : adjusted_settings(asked, run.server.variables)) {
      if (std::ranges::any_of(proposals_[index].candidate.settings,
                              [&](const auto& own) { return contains(sentence, own.first + "="); }))
        return sentence;
      log_warning("{}", sentence);
    }
    if (run.totals.errors > 0) return "operations failed: " + describe(run.load.errors.front());
    if (!kept_up_between_stalls(run))
      return "the server reached only " + format_number(run.totals.per_second) + " operations a second";
    const double more_bytes =
        proposals_[index].candidate.memory_bytes.value_or(0) - proposals_.front().candidate.memory_bytes.value_or(0);
    return more_bytes > tuning.host_available_bytes.value_or(HUGE_VAL) ? "the host has too little free memory" : "";
  }

  bool would_pass(const Candidate& candidate, double factor) const {
    const double stall_s = factor * candidate.stall_s.value_or(0);
    return question_.broken_gate(stall_s, std::max(today().dialect.eviction_period_s(), stall_s),
                                 candidate.memory_bytes.value_or(0)) == nullptr;
  }

  /// Whether the spread among passes could change its outcome, or its place beside the best.
  bool is_close(const Candidate& candidate) const {
    const Candidate best = choose_best(transformed(proposals_, &Proposal::candidate));
    return candidate.runs > 0 && (would_pass(candidate, 0.8) != would_pass(candidate, 1.25) ||
                                  (!best.passed && 0.8 * candidate.stall_s.value_or(0) < best.stall_s));
  }

  const TuneSpec& spec_;
  std::stop_token stop_;
  TimePoint start_ = Clock::now();
  fs::path folder_;
  Search::Question question_;
  Shape shape_;  ///< At the size asked for. It has no tables with a backup.
  Width width_;
  std::uint64_t schemas_ = 0;  ///< That are measured.
  std::vector<Proposal> proposals_;
  Study study_;  ///< With a variant for each proposal.
  std::vector<Result> baseline_;
};

ServerSettings parse_try(std::string_view text) {
  ServerSettings settings;
  // No command line holds a NUL, so that stands for a comma that is a part of a value.
  const std::string marked = replace_all(text, "\\,", {"\0", 1});
  for (const std::string_view part : split(marked, ',')) add_setting(settings, replace_all(part, {"\0", 1}, ","));
  return settings;
}

struct TuneCommand {
  TuneSpec spec;
  Outputs outputs;

  Options options() {
    const Options own{
        repeating_option("try", "NAME=VALUE,...",
                         "A candidate of your own: server options, mysqld=PATH and layout=LAYOUT",
                         [this](std::string_view text) { spec.tries.push_back(parse_try(text)); }),
        path_option("config-out", "FILE", "Write the choice as an option file", outputs.config),
        pattern_option("Where --dir is a sandbox with your own tables, the schemas to read (default: all)",
                       spec.load.existing)};
    Options all = spec.from.options() + own + trial_options(spec) + out_option(outputs) + report_options(outputs);
    std::erase_if(all,
                  [](const Option& option) { return is_one_of(option.name, {"like", "dataset", "allow-writes"}); });
    std::ranges::find(all, "fail-if", &Option::name)->help =
        "What a candidate must not do (default 'eviction_stalls>0')";
    return all;
  }

  void choose_tables(const Invocation& invocation) {
    if (Sandbox(spec.folder).exists()) spec.backup.emplace(spec.folder);
    if (!spec.backup && !spec.load.existing.empty()) throw usage_error("--existing needs a --dir that is a sandbox");
    spec.from.fill(spec.shape);
    if (!spec.backup) return spec.shape.read();
    if (spec.load.existing.empty()) spec.load.existing = "%";
    const auto changes_data = [](const ServerSettings& one) {
      return one.contains("mysqld") || one.contains("layout");
    };
    if (std::ranges::any_of(spec.tries, changes_data) || invocation.given.contains("mysqld") ||
        invocation.given.contains("template"))
      throw usage_error(
          "--dir is a sandbox, whose tables are only read; leave out any other mysqld, layout or template");
  }

  ExitCode run(const Invocation& invocation) {
    if (outputs.gates.empty()) outputs.gates = parse_gates("eviction_stalls>0");
    spec.layout_given = invocation.given.contains("layout");
    spec.from.fill(spec.load, invocation);
    add_server_config(spec.server_config, spec.mysqld, spec.settings);
    spec.from.fill(spec.settings);
    // A production host's whole buffer pool may not fit here.
    const auto& inspected = spec.from.result();
    if (const auto pool = inspected ? number_in(inspected->server.variables, "innodb_buffer_pool_size") : std::nullopt)
      spec.settings.emplace("innodb_buffer_pool_size", fmt::format("{:.0f}", std::min(*pool, 1024.0 * kMiB)));
    choose_tables(invocation);
    check_trials(spec, outputs.gates);
    outputs.check_paths({spec.mysqld});
    Measured measured{Tuner(spec, outputs.gates, invocation.command_line, invocation.stop).run()};
    measured.result.command_line = invocation.command_line;
    measured.failure = failure_of(measured.result);
    FinalReport report = final_report_of(measured);
    const Candidate& chosen = measured.result.tuning.value().chosen();
    report.option_file =
        "[mysqld]\n" + (chosen.passed ? joined(option_lines(chosen), "\n") : "# No candidate passed.") + "\n";
    return write_reports(report, outputs);
  }
};

}  // namespace

Command tune_command() {
  return make_command<TuneCommand>({"tune",
                                    "Try the cures on a sandbox that is built like your server, and name the best",
                                    "tune --from prod.json --template app.sql --grow 3 --config-out cure.cnf"});
}

}  // namespace dictstorm
