#pragma once

#include "dictstorm/commands/shape_spec.h"
#include "dictstorm/commands/steps.h"
#include "dictstorm/mysql/sandbox.h"
#include "dictstorm/report/document.h"

// The outlook, for the commands that give one.

namespace dictstorm {

/// --costs, which reads its file at once.
Option costs_option(
    std::optional<Costs>& costs,
    std::string help = "Use the eviction time and memory per table that capacity measured in this result");

Traffic traffic_of(const RunSpec& load);

/// Gives a result the costs, the outlook, and its growth up to `last_size`. If the result has a headroom, the growth
/// goes a little past that, and the traffic grows with the tenants as it does there.
void add_outlook(Result& result, const Scenario& scenario, std::string assumptions, std::uint64_t last_size = 0);

/// Warns in the result if its costs were measured on other tables or another server.
void warn_about_other_costs(Result& result, const std::optional<Width>& width);

/// The lowest limit that the gates put on a stall, or else one second.
double stall_limit_in(const std::vector<Gate>& gates);

/// `spread over the tenants and tables as counted`
std::string describe_skew(const Traffic& traffic);
/// `1,500 table opens a second, uniform over tables, on 8 connections`
std::string describe(const Traffic& traffic);

/// --from and --grow: the server that `inspect` found, as the defaults of another command. Each `fill` does nothing
/// without --from, and leaves alone what another flag has set.
class InspectedServer {
 public:
  Option from_option(std::string help = "Take what no other flag gives from the server that inspect saved here");
  Options options();

  /// Grown, if there is one.
  std::optional<Scenario> scenario() const;
  const std::optional<Result>& result() const { return result_; }
  double grow() const { return grow_.value_or(1); }

  void fill(ShapeSpec& spec) const;
  /// Throws a usage error if there is neither recorded traffic nor --rate.
  void fill(RunSpec& spec, const Invocation& invocation) const;
  void fill(ServerSettings& settings) const;

 private:
  std::string file_;
  std::optional<Result> result_;
  std::optional<double> grow_;
};

/// The `tune` command for a server that stalls or will, and otherwise nothing. `file` is where the result is saved.
Section next_step(const Result& result, const fs::path& file);

}  // namespace dictstorm
