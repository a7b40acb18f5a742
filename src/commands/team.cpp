#include "dictstorm/commands/team.h"

#include <cstring>

namespace dictstorm {

HostShare Team::share() {
  return {rank(), size(), [this](std::uint64_t lowest) {
            for (const std::string& theirs : exchange(std::to_string(lowest)))
              lowest = std::min<std::uint64_t>(lowest, std::stoull(theirs));
            return lowest;
          }};
}

CommonStart start_together(Team& team) {
  // The instant when the last host enters the second exchange lies within each host's stay in it.
  team.exchange({});
  const TimePoint entered = Clock::now();
  team.exchange({});
  const TimePoint left = Clock::now();
  return {left, left - entered};
}

void merge_across(Team& team, Result& result, const Collector& collector, const CommonStart& start) {
  result.client.clock_uncertainty_s = to_seconds(start.uncertainty);
  const std::vector<Gap>& gaps = collector.gaps_for_merging();
  const std::vector<std::string> results = team.exchange(result_to_json(result));
  const std::vector<std::string> their_gaps =
      team.exchange({reinterpret_cast<const char*>(gaps.data()), gaps.size() * sizeof(Gap)});
  std::vector<HostResult> hosts;
  for (std::size_t rank = 0; rank < team.size(); ++rank) {
    HostResult& host =
        hosts.emplace_back(result_from_json(results[rank]), std::vector<Gap>(their_gaps[rank].size() / sizeof(Gap)));
    if (!host.gaps.empty()) std::memcpy(host.gaps.data(), their_gaps[rank].data(), their_gaps[rank].size());
  }
  result = merge_hosts(hosts, to_seconds(collector.stall_threshold()));
}

}  // namespace dictstorm
