#pragma once

#include <mutex>
#include <stop_token>

#include "dictstorm/db/target.h"
#include "dictstorm/result/result.h"
#include "dictstorm/workload/workload.h"

// The two kinds of job. Each holds `mutex` while it changes `job`, and returns soon after a stop request.

namespace dictstorm {

/// Sends `sql` to every tenant, or to every table if it names {table}.
void run_sweep(const std::string& sql, std::uint64_t connections, const Target& target, const Workload& workload,
               const std::stop_token& stop, std::mutex& mutex, Job& job);

/// Runs a line of shell. Nothing that it started outlives the call.
void run_command(const std::string& command, const std::stop_token& stop, std::mutex& mutex, Job& job);

}  // namespace dictstorm
