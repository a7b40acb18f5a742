#include "dictstorm/probe/profiler.h"

#include <algorithm>

#include "dictstorm/base/log.h"

namespace dictstorm {
namespace {

constexpr std::size_t kStacksInResult = 40;

std::string plain_name(std::string_view symbol) {
  const std::string named = replace_all(symbol, "(anonymous namespace)::", "");
  std::string name;
  int depth = 0;
  for (const char c : named) {
    const bool is_operator = name.ends_with("operator");
    if ((c == '<' || c == '(') && !is_operator) ++depth;
    if (depth == 0) name += c == ';' ? ':' : c;
    if ((c == '>' || c == ')') && depth > 0) --depth;
  }
  return name.empty() ? named : name;
}

/// Calls `visit` with the time and the lines of each sample: its header, then its frames from the innermost.
void for_each_sample(std::string_view script, const std::function<void(double, std::string_view)>& visit) {
  while (!script.empty()) {
    const std::string_view block = script.substr(0, script.find("\n\n"));
    script.remove_prefix(std::min(block.size() + 2, script.size()));
    const std::string_view header = trim(split(trim(block), '\n').front());
    if (const auto time = leading_number<double>(header.substr(header.rfind(' ') + 1))) visit(*time, trim(block));
  }
}

}  // namespace

std::vector<Stack> fold_stacks(std::string_view script, double from_s, double to_s) {
  std::map<std::string, std::uint64_t> counts;
  for_each_sample(script, [&](double time, std::string_view block) {
    if (time < from_s || time > to_s) return;
    const std::vector<std::string_view> lines = split(block, '\n');
    const std::string_view header = trim(lines.front());
    std::string frames(trim(header.substr(0, header.rfind(' '))));
    for (std::size_t line = lines.size() - 1; line > 0; --line)
      frames += ";" + plain_name(text_after(trim(lines[line]), " ").value_or("[unknown]"));
    ++counts[frames];
  });
  auto stacks = transformed(counts, [](const auto& entry) { return Stack{entry.first, entry.second}; });
  std::ranges::stable_sort(stacks, std::greater(), &Stack::samples);
  return stacks;
}

void write_folded_stacks(const fs::path& folder, std::size_t stall, const std::vector<Stack>& stacks) {
  std::string folded;
  for (const Stack& stack : stacks) folded += fmt::format("{} {}\n", stack.frames, stack.samples);
  write_file(folder / fmt::format("stall-{}.folded", stall + 1), folded);
}

Profiler::Profiler(std::optional<int> server_process, const fs::path& folder, const std::stop_token& stop,
                   bool keeps_files)
    : folder_(folder), keeps_files_(keeps_files) {
  const auto perf = find_program("perf");
  if (!perf) {
    throw environment_error(
        "--profile-server needs perf, which is not on PATH\n  Install linux-perf (Debian), linux-tools-generic "
        "(Ubuntu) or perf (RHEL).");
  }
  if (!server_process)
    throw environment_error("--profile-server needs to see mysqld's process\n  Run dictstorm on the database host.");
  perf_ = *perf;
  fs::create_directories(folder_);
  for (const char* old : {"perf.data", "perf.log"}) fs::remove(folder_ / old);
  // cpu-clock works where there are no hardware counters, as in most virtual machines.
  recording_.emplace(Launch{
      .arguments = {perf_, "record", "-e", "cpu-clock", "-F", "199", "-g", "-k", "CLOCK_MONOTONIC", "--no-buildid",
                    "--no-buildid-cache", "-p", std::to_string(*server_process), "-o", folder_ / "perf.data"},
      .output = folder_ / "perf.log"});
  std::error_code absent;
  while (!recording_->poll() && (fs::file_size(folder_ / "perf.data", absent) == 0 || absent))
    sleep_or_throw(50ms, stop);
  sleep_for(200ms, stop);
  if (recording_->poll()) {
    throw environment_error(
        "perf cannot record mysqld:\n  {:.400}\n  Run as root, or as mysqld's user after `sudo sysctl "
        "kernel.perf_event_paranoid=1`.",
        trim(try_read(folder_ / "perf.log").value_or("")));
  }
}

Profiler::~Profiler() {
  recording_.reset();
  if (keeps_files_) return;
  std::error_code ignored;
  for (const fs::path& path : {folder_ / "perf.data", folder_ / "perf.log", folder_}) fs::remove(path, ignored);
}

void Profiler::finish(std::vector<Stall>& stalls, const std::stop_token& stop) {
  if (!recording_) return;
  recording_->signal(SIGINT);
  if (stop.stop_requested()) {
    recording_->release();  // it finishes its file by itself
    sleep_for(300ms, {});
    return;
  }
  recording_->wait(stop);
  if (stalls.empty()) return;
  std::vector<std::string> windows;
  windows.reserve(stalls.size());
  for (const Stall& stall : stalls)
    windows.push_back(fmt::format("{:.6f},{:.6f}", stall.monotonic_start_s, stall.monotonic_end_s));
  windows.resize(std::min<std::size_t>(windows.size(), 2000));  // one argument holds 128 KB at most
  const Finished script =
      run_program({.arguments = {perf_, "script", "-i", folder_ / "perf.data", "-F", "comm,time,ip,sym", "--no-inline",
                                 "--time", joined(windows, " ")}},
                  stop);
  if (script.exit_code != 0)
    log_warning("perf script failed, so the stalls have no stacks: {:.400}", trim(script.errors));
  for (std::size_t index = 0; index < windows.size(); ++index) {
    std::vector<Stack>& stacks = stalls[index].stacks;
    stacks = fold_stacks(script.output, stalls[index].monotonic_start_s, stalls[index].monotonic_end_s);
    Stack rest{.frames = "[other stacks]"};
    for (std::size_t rank = kStacksInResult; rank < stacks.size(); ++rank) rest.samples += stacks[rank].samples;
    if (keeps_files_) write_folded_stacks(folder_, index, stacks);
    stacks.resize(std::min(stacks.size(), kStacksInResult));
    if (rest.samples > 0) stacks.push_back(rest);
  }
}

}  // namespace dictstorm
