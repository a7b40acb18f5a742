#include <algorithm>
#include <cmath>
#include <ranges>

#include "dictstorm/base/units.h"
#include "dictstorm/report/outlook.h"

namespace dictstorm {
namespace {

struct Dot {
  double tenants = 0;
  double value = 0;
};
using Dots = std::vector<Dot>;

struct Chart {
  std::string_view title;
  std::string (*format)(std::optional<double>);
  Dots today;
  Dots band;  ///< Around its outline.
  Dots cured;
  Dots measured;
  std::optional<double> limit;
};

/// The next number of the series 1, 2, 4, 8, 10, 20... whose quarters are round too.
double round_up(double value) {
  const double decade = std::pow(10, std::floor(std::log10(std::max(value, 1e-3))));
  for (const double step : {1, 2, 4, 8}) {
    if (step * decade >= value) return step * decade;
  }
  return 10 * decade;
}

std::string to_svg(const Chart& chart) {
  constexpr double kLeft = 64;
  constexpr double kRight = 400;
  constexpr double kTop = 10;
  constexpr double kBottom = 210;
  Dot most{4, chart.limit.value_or(0)};
  for (const Dots* dots : {&chart.today, &chart.band, &chart.cured, &chart.measured}) {
    for (const Dot& dot : *dots) most = {std::max(most.tenants, dot.tenants), std::max(most.value, dot.value)};
  }
  most = {round_up(most.tenants), round_up(most.value)};
  const auto x = [&](double tenants) { return kLeft + (kRight - kLeft) * tenants / most.tenants; };
  const auto y = [&](double value) { return kBottom - (kBottom - kTop) * value / most.value; };
  std::string svg;
  const auto draw = [&](std::string_view shape, std::string_view style, const Dots& dots) {
    svg += fmt::format(R"(<{} class="{}" points=")", shape, style);
    for (const Dot& dot : dots) svg += fmt::format("{:.1f},{:.1f} ", x(dot.tenants), y(dot.value));
    svg += "\"/>\n";
  };
  for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    draw("polyline", "grid", {{0, share * most.value}, {most.tenants, share * most.value}});
    svg += fmt::format(
        R"(<text x="{}" y="{:.1f}" text-anchor="end">{}</text><text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)",
        kLeft - 8, y(share * most.value) + 4, chart.format(share * most.value), x(share * most.tenants), kBottom + 18,
        format_number(share * most.tenants));
  }
  draw("polygon", "band", chart.band);
  draw("polyline", "today", chart.today);
  draw("polyline", "cured", chart.cured);
  if (chart.limit) draw("polyline", "limit", {{0, *chart.limit}, {most.tenants, *chart.limit}});
  for (const Dot& dot : chart.measured)
    svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="4"/>)", x(dot.tenants), y(dot.value));
  return fmt::format(
      R"(<figure class="growth"><figcaption>{0} against tenants</figcaption><svg viewBox="0 0 440 235" role="img" aria-label="{0} against tenants">{1}</svg></figure>)",
      chart.title, svg);
}

}  // namespace

std::string growth_charts(const Result& result) {
  if (!result.estimates.growth) return "";
  const Capacity capacity = result.capacity.value_or(Capacity{});
  Chart stall{.title = "Stall", .format = format_seconds, .limit = capacity.stall_limit_s};
  Chart memory{.title = capacity.base_memory_bytes > 0 ? "The whole server's memory" : "Memory",
               .format = format_bytes,
               .limit = capacity.memory_limit_bytes};
  for (const Outlook& outlook : result.estimates.growth->today) {
    stall.today.push_back({as_real(outlook.schemas), outlook.stall_s});
    stall.band.push_back({as_real(outlook.schemas), outlook.stall_high_s});
    memory.today.push_back({as_real(outlook.schemas), capacity.base_memory_bytes + outlook.memory_bytes});
  }
  for (const Outlook& outlook : std::views::reverse(result.estimates.growth->today))
    stall.band.push_back({as_real(outlook.schemas), outlook.stall_low_s});
  for (const Outlook& outlook : result.estimates.growth->cured) {
    stall.cured.push_back({as_real(outlook.schemas), outlook.stall_s});
    memory.cured.push_back({as_real(outlook.schemas), capacity.base_memory_bytes + outlook.memory_bytes});
  }
  for (const CapacityPoint& point : capacity.points) {
    if (point.stall_s) stall.measured.push_back({as_real(point.schemas), *point.stall_s});
    if (point.memory_bytes) memory.measured.push_back({as_real(point.schemas), *point.memory_bytes});
  }
  return fmt::format(
      R"(<div class="growths">{}{}</div><p class="key">{}<span class="today">estimate today, with its range</span><span class="cured">estimate with the cure</span>{}</p>)",
      to_svg(stall), to_svg(memory), capacity.points.empty() ? "" : R"(<span class="measured">measured</span>)",
      stall.limit || memory.limit ? R"(<span class="limit">the limit</span>)" : "");
}

}  // namespace dictstorm
