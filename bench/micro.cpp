#include <benchmark/benchmark.h>

#include "dictstorm/load/workload.h"
#include "dictstorm/measure/recorder.h"
#include "dictstorm/probe/status_parser.h"
#include "dictstorm/schema/schema_template.h"

namespace dictstorm {
namespace {

void pick(benchmark::State& state) {
  const auto distribution = static_cast<Distribution>(state.range(0));
  const Picker picker({.distribution = distribution}, 40'000'000);
  state.SetLabel(std::string(names_of(distribution)[distribution]));
  for (std::uint64_t operation = 0; state.KeepRunning(); ++operation) {
    Random random(1, operation);
    benchmark::DoNotOptimize(picker.pick(operation, random));
  }
}

void render_read(benchmark::State& state) {
  const Workload workload({.schemas = 40'000, .tables = 1000, .blueprint = repeated_table("", "", {})}, {});
  Operation built;
  for (std::uint64_t operation = 0; state.KeepRunning(); ++operation)
    benchmark::DoNotOptimize(workload.build(0, operation, built));
}

void record(benchmark::State& state) {
  GapDetector gaps(100ms);
  Recorder recorder(1, gaps);
  TimePoint now = Clock::now();
  gaps.start(now, now);
  for (std::uint64_t operation = 0; state.KeepRunning(); ++operation) {
    recorder.answered(now += 20us);
    recorder.record({.latency = 100us + (operation % 1000) * 1us});
  }
}

void parse_one_mebibyte(benchmark::State& state) {
  std::string text = "OS WAIT ARRAY INFO: reservation count 1\n";
  while (text.size() < kMiB) {
    text +=
        "--Thread 139627245557440 has waited at ha_innodb.cc line 7155 for 2 seconds the semaphore:\n"
        "Mutex at 0x7efd690c5f00, Mutex DICT_SYS created dict0dict.cc:1019, locked by 139626769540800\n\n";
  }
  while (state.KeepRunning()) benchmark::DoNotOptimize(parse_status(text));
}

// NOLINTBEGIN(bugprone-throwing-static-initialization)
BENCHMARK(pick)->DenseRange(0, 3);
BENCHMARK(render_read);
BENCHMARK(record);
BENCHMARK(parse_one_mebibyte);
// NOLINTEND(bugprone-throwing-static-initialization)

}  // namespace

}  // namespace dictstorm
