#pragma once

#include "dictstorm/commands/steps.h"
#include "dictstorm/mysql/sandbox.h"
#include "dictstorm/result/cache_model.h"

namespace dictstorm {

enum class Action : std::uint8_t { create, run, restart, footprint, drop };

constexpr auto names_of(Action) { return EnumNames<Action, 5>{{"create", "run", "restart", "footprint", "drop"}}; }

/// One step of a trial. Only the spec of its action is used.
struct TrialStep {
  Action action = Action::run;
  std::string name;
  CreateSpec create;
  RunSpec run;
  DropSpec drop;
  fs::path restart_with;                      ///< Another mysqld, to time an upgrade.
  std::function<void(const Context&)> first;  ///< If set, it is done before the step and is not measured.
};

/// Where a runner's sandbox goes.
struct SandboxPlace {
  fs::path parent = fs::temp_directory_path();
  fs::path kept_log;                ///< If the server dies, its log is copied here.
  std::optional<Sandbox> copy_of;   ///< A stopped sandbox whose data it starts with.
  std::optional<Sandbox> existing;  ///< A stopped sandbox to use itself. It is stopped again, and not removed.
};

/// Takes the steps of a trial on one server. A study, `tune`, `capacity` and the demo only choose the steps.
class Runner {
 public:
  /// Starts a sandbox, which is removed with the runner.
  Runner(SandboxSpec server, SandboxPlace place, const std::stop_token& stop);
  /// Works on the user's server.
  explicit Runner(const Context& theirs)
      : context_{.target = theirs.target, .stop = theirs.stop, .quiet = true, .allow_live = true} {}

  ~Runner();

  Context& context() { return context_; }
  const Context& context() const { return context_; }
  const std::optional<Sandbox>& sandbox() const { return sandbox_; }

  /// Creates or grows a dataset, without measuring that.
  void build(CreateSpec spec) const;
  Measured take(const TrialStep& step);
  /// Gives `work` a context that stops if the sandbox's server dies.
  void with_server(const std::function<void(const Context&)>& work) const;
  /// Empties a sandbox's memory and caches. On the user's server it does nothing.
  void restart();
  /// Stops the sandbox, and keeps a copy of it for later runners to start with.
  void save_as(const Sandbox& copy) const {
    sandbox_.value().stop(context_.stop);
    sandbox_.value().copy_to(copy);
  }

 private:
  void start() {
    sandbox_.value().start(server_, context_.stop);
    context_.target = sandbox_.value().target();
  }
  Result timed_restart(const std::string& dataset);

  SandboxSpec server_;
  fs::path kept_log_;
  std::optional<TemporarySandbox> temporary_;
  std::optional<Sandbox> sandbox_;
  Context context_;
  bool has_taken_a_step_ = false;
};

/// Returns once an idle server has had time to trim its cache, so that the pass does not fall into the next
/// measurement.
void wait_for_idle_pass(const Context& context);

/// The tables, the load and the sandbox of `capacity` and `tune`.
struct TrialSpec {
  ShapeSpec shape;
  bool layout_given = false;
  RunSpec load{.replay = {.time = 150s}};
  Duration budget = 20min;
  ServerSettings settings;
  fs::path server_config;
  fs::path mysqld;
  fs::path folder = ".";  ///< For the sandbox, and the progress so far.
};

Options trial_options(TrialSpec& spec);

/// Throws a usage error without a rate, or for a gate that the model cannot follow. Makes the folder.
void check_trials(const TrialSpec& spec, const std::vector<Gate>& gates);

/// Where the user did not choose, picks a layout that the server has and that wastes little disk.
void choose_layout(ShapeSpec& shape, bool layout_given, const Dialect& dialect);

/// Fits a scenario, whose operations each open any one of a tenant's tables, to a load of scripts. A request opens
/// several tables, and only those that its script names. Other loads leave it as it is.
void fit_to_scripts(Scenario& scenario, const WorkloadSpec& workload, const Shape& shape);

/// Measures the memory that a dataset's tables take, by filling the caches of a sandbox one after another. The sandbox
/// has to be just started, since a process reuses what it has freed. Its cache sizes stay changed.
void measure_memory(const Context& sandbox, const Shape& shape, Costs& costs);

/// mysqld's memory without its buffer pool, which also grows as tables are opened.
std::optional<double> memory_beside_the_pool(ServerSession& session);

}  // namespace dictstorm
