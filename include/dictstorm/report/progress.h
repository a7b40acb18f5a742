#pragma once

#include <deque>

#include "dictstorm/result/result.h"

namespace dictstorm {

/// One second of a run, after sysbench's interval line.
std::string run_line(const Interval& interval, const std::optional<Sample>& sample);

std::string watch_line(const Interval& interval, const std::optional<Sample>& sample);

std::string stall_line(const Stall& stall);

/// Shows how far a create or drop is: a bar on a terminal, and a plain line now and then in a log.
class TableProgress : NotCopied {
 public:
  TableProgress(std::string verb, std::uint64_t total) : verb_(std::move(verb)), total_(total) {}
  ~TableProgress();

  void update(const Interval& interval, std::uint64_t done);

 private:
  std::string verb_;
  std::uint64_t total_;
  std::deque<std::pair<double, std::uint64_t>> recent_;
  double next_line_s_ = 0;
  bool reached_total_ = false;
};

}  // namespace dictstorm
