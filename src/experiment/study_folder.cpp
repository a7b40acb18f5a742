#include <fcntl.h>
#include <sys/file.h>
#include <algorithm>

#include "dictstorm/base/json_fields.h"
#include "dictstorm/base/log.h"
#include "dictstorm/experiment/study.h"
#include "dictstorm/experiment/trial.h"
#include "dictstorm/result/json.h"

namespace dictstorm {
namespace {

constexpr std::string_view kStateName = "dictstorm-study.json";

struct State {
  int format = 1;
  std::string identity;
  std::string inputs;  ///< Empty if the folder does not record them.
  bool finished = false;
};

}  // namespace

FIELDS(State, KEY(format), KEY(identity), KEY(inputs), KEY(finished));

namespace {

std::optional<State> read_state(const fs::path& folder) {
  const Json json = Json::parse(try_read(folder / kStateName).value_or(""), nullptr, false);
  if (!json.is_object()) return std::nullopt;
  State state;
  decode(json, state);
  return state;
}

State state_of(const Study& study) { return {.identity = study.identity, .inputs = inputs_fingerprint(study)}; }

/// Why a folder's trials cannot stand beside the ones that are wanted; empty if they can.
std::string_view mismatch(const std::optional<State>& found, const State& wanted) {
  if (!found) return "is not empty, and holds no study";
  if (found->format > wanted.format) return "holds a study of a newer dictstorm";
  if (found->identity != wanted.identity) return "holds a study with another file or other options";
  if (!found->inputs.empty() && found->inputs != wanted.inputs)
    return "holds this study with another build of mysqld or another template or script";
  return {};
}

void claim_folder(const State& wanted, const fs::path& folder) {
  const auto found = read_state(folder);
  const std::string_view problem = mismatch(found, wanted);
  if (found && problem.empty()) {
    log_info("{} {}", found->finished ? "showing the finished study in" : "continuing the study in", folder.string());
    return;
  }
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
    throw environment_error("{} {}\n  Nothing was changed. Name another folder with --dir.", folder.string(), problem);
  log_info("starting a new study in {}", folder.string());
  fs::create_directories(folder);
  write_file(folder / kStateName, dump(encode(wanted)));
}

std::string file_name(std::size_t index, std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.'; }, '-');
  return fmt::format("{}-{}", index + 1, name);
}

void remove_if_there(const Sandbox& sandbox) {
  if (sandbox.exists()) sandbox.remove();
}

class Runner {
 public:
  Runner(const Study& study, const fs::path& folder, const std::stop_token& stop)
      : study_(study), folder_(fs::absolute(folder)), stop_(stop) {}

  /// The saved results of a trial, which is run first if any is missing.
  std::vector<Result> results_of(std::size_t variant_index, std::uint64_t repeat) {
    const Variant& variant = study_.variants[variant_index];
    const fs::path folder = folder_ / file_name(variant_index, variant.name) / fmt::format("repeat-{}", repeat + 1);
    std::vector<fs::path> files;
    files.reserve(variant.steps.size());
    for (const StudyStep& step : variant.steps)
      files.push_back(folder / (file_name(files.size(), step.name) + ".json"));
    if (!std::ranges::all_of(files, [](const fs::path& file) { return fs::exists(file); })) {
      log_info("'{}', repeat {} of {}", variant.name, repeat + 1, study_.repeats);
      fs::create_directories(folder);
      const std::vector<Result> results = run(variant, folder);
      for (std::size_t step = 0; step < files.size(); ++step) write_file(files[step], result_to_json(results[step]));
    }
    std::vector<Result> results;
    results.reserve(files.size());
    for (const fs::path& file : files) results.push_back(load_result(file));
    return results;
  }

  void remove_starting_points() const {
    for (const Variant& variant : study_.variants) remove_if_there(starting_point(variant));
  }

 private:
  Sandbox starting_point(const Variant& variant) const {
    return Sandbox(folder_ / ("sandbox-" + starting_point_key(variant)));
  }

  std::vector<Result> run(const Variant& variant, const fs::path& folder) const {
    const Sandbox prepared = starting_point(variant);
    const Sandbox trial(variant.data_folder.empty() ? folder_ / "sandbox-trial"
                                                    : variant.data_folder / fmt::format("dictstorm-trial-{:016x}",
                                                                                        fingerprint(folder_.native())));
    const fs::path ready = prepared.folder() / "ready";
    try {
      if (!fs::exists(ready)) {
        remove_if_there(prepared);
        prepare_starting_point(prepared, variant, stop_);
        write_file(ready, "");
      }
      remove_if_there(trial);
      prepared.copy_to(trial);
      std::vector<Result> results = run_trial(trial, variant, folder, stop_);
      trial.remove();
      return results;
    } catch (const std::exception& error) {
      // Not only our own errors: a copy that fills the disk must not stay there.
      remove_if_there(trial);
      if (!fs::exists(ready)) remove_if_there(prepared);
      const auto* ours = dynamic_cast<const Error*>(&error);
      const ExitCode code = ours != nullptr ? ours->exit_code() : ExitCode::environment;
      throw Error(
          code,
          fmt::format("variant '{}': {}\n  The finished trials and the datasets are kept in {}.\n  The same command "
                      "continues from there. A changed study starts anew, and then that folder can be deleted.",
                      variant.name, code == ExitCode::interrupted ? "interrupted" : error.what(), folder_.string()));
    }
  }

  const Study& study_;
  fs::path folder_;
  std::stop_token stop_;
};

}  // namespace

fs::path default_study_folder(const Study& study) {
  const State wanted = state_of(study);
  for (int number = 1;; ++number) {
    fs::path folder = "dictstorm-study-" + study.name + (number == 1 ? "" : fmt::format("-{}", number));
    const auto state = read_state(folder);
    if (!fs::exists(folder) || (state && !state->finished && mismatch(state, wanted).empty())) return folder;
  }
}

StudyResults run_study(const Study& study, const fs::path& folder, const std::stop_token& stop) {
  check_machine(study);
  State state = state_of(study);
  claim_folder(state, folder);
  const FileDescriptor lock(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0)
    throw environment_error("another study is running in {}", folder.string());

  Runner runner(study, folder, stop);
  const std::size_t variants = study.variants.size();
  StudyResults results(variants, std::vector<std::vector<Result>>(study.variants.front().steps.size()));
  for (std::uint64_t repeat = 0; repeat < study.repeats; ++repeat) {
    for (std::size_t turn = 0; turn < variants; ++turn) {
      // Back and forth, so that a drift in the machine favours no variant.
      const std::size_t variant = repeat % 2 == 0 ? turn : variants - 1 - turn;
      std::size_t step = 0;
      for (Result& result : runner.results_of(variant, repeat)) results[variant][step++].push_back(std::move(result));
    }
  }
  runner.remove_starting_points();
  state.finished = true;
  write_file(folder / kStateName, dump(encode(state)));
  return results;
}

}  // namespace dictstorm
