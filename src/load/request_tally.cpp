#include "dictstorm/load/request_tally.h"

namespace dictstorm {

RequestTally::RequestTally(const Workload& workload) : workload_(workload) {
  for (const Script& script : workload.scripts()) scripts_.emplace_back(script.statements.size());
}

void RequestTally::add_request(std::size_t script, std::span<const Duration> times, bool next_failed) {
  for (std::size_t index = 0; index < times.size(); ++index) scripts_[script][index].latency.record(times[index]);
  if (next_failed) ++scripts_[script][times.size()].errors;
}

void RequestTally::add(const RequestTally& other) {
  for (std::size_t script = 0; script < scripts_.size(); ++script) {
    for (std::size_t index = 0; index < scripts_[script].size(); ++index) {
      scripts_[script][index].latency.add(other.scripts_[script][index].latency);
      scripts_[script][index].errors += other.scripts_[script][index].errors;
    }
  }
  connect_.add(other.connect_);
  prepares_ += other.prepares_;
}

void RequestTally::write_statements(Result& result, bool for_merging) const {
  constexpr std::size_t kLongestShown = 200;
  for (std::size_t number = 0; number < scripts_.size(); ++number) {
    const Script& script = workload_.scripts()[number];
    for (std::size_t index = 0; index < script.statements.size(); ++index) {
      const Statement& statement = scripts_[number][index];
      result.kinds[script.name].statements.push_back(
          {script.statements[index].line, script.statements[index].text.substr(0, kLongestShown),
           statement.latency.count(), statement.errors, statement.latency.summary(),
           for_merging ? statement.latency.buckets() : std::vector<Bucket>{}});
    }
  }
}

void RequestTally::write_connects(Totals& totals, bool for_merging) const {
  totals.connects = connect_.count();
  totals.connect_ms = connect_.summary();
  if (for_merging) totals.connect_histogram = connect_.buckets();
}

}  // namespace dictstorm
