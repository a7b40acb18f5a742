#include "dictstorm/base/units.h"
#include "dictstorm/report/describe.h"
#include "experiment/study.h"

namespace dictstorm {
namespace {

/// Past this miss on the size left out, the curve has failed its check.
constexpr double kLargestMiss = 0.25;

struct Point {
  double tables = 0;
  std::optional<double> value;
  bool cut_short = false;  ///< A run ended inside a stall, so the value is only a lower bound.

  bool usable() const { return value > 0.0 && tables > 0 && !cut_short; }
};

struct DescribedCurve {
  std::function<double(double)> at;
  std::string description;
};

bool is_about_eviction(const Metric& metric) { return metric.name.starts_with("eviction"); }

/// A pass works on the tables that have been opened, and a load may reach only part of a large dataset before it.
double tables_cached(const Result& result) {
  const Stall* longest = nullptr;
  for (const Stall& stall : result.stalls) {
    if (stall.cause == Cause::dictionary_eviction && (longest == nullptr || stall.duration_s > longest->duration_s))
      longest = &stall;
  }
  std::uint64_t operations = 0;
  for (const Interval& interval : result.intervals) {
    if (longest == nullptr || interval.start_s < longest->start_s) operations += interval.operations;
  }
  const std::uint64_t touched =
      result.totals.distinct_tables.value_or(result.dataset.value_or(DatasetSummary{}).tables);
  // Tables opened during a warm-up are in no interval.
  const bool warmed_up = result.settings.warmup_s > 0.0;
  return as_real(warmed_up ? touched : std::min(touched, operations));
}

Point point_of(const std::vector<Result>& repeats, const Metric& metric) {
  Point point{.value = metric_mean(repeats, metric)};
  for (const Result& result : repeats) {
    const double tables =
        is_about_eviction(metric) ? tables_cached(result) : as_real(result.dataset.value_or(DatasetSummary{}).tables);
    point.tables += tables / as_real(repeats.size());
    point.cut_short =
        point.cut_short || (is_about_eviction(metric) && ended_in_stall(result, Cause::dictionary_eviction));
  }
  return point;
}

/// The model of the cache, with its costs fitted to these passes.
std::optional<DescribedCurve> fit_model(const std::vector<double>& cached, const std::vector<double>& seconds,
                                        double cache) {
  const auto evicted = [cache](double tables) { return std::clamp(tables - cache, 0.0, tables / 2); };
  // The time for each entry freed is a line in the mean number cached meanwhile.
  std::vector<double> mean_cached;
  std::vector<double> scaled;
  for (std::size_t pass = 0; pass < cached.size(); ++pass) {
    if (evicted(cached[pass]) == 0) continue;
    mean_cached.push_back(cached[pass] - evicted(cached[pass]) / 2);
    scaled.push_back(seconds[pass] / evicted(cached[pass]) * mean_cached.back());
  }
  const auto fit = fit_curve(Curve::quadratic, mean_cached, scaled);
  if (!fit) return std::nullopt;
  const Costs costs{.evict_s = fit->first, .scan_s = fit->second};
  return DescribedCurve{
      [=](double tables) { return idle_pass_s(costs, tables, evicted(tables)); },
      fmt::format("The curve is the model's, with {} to free a table and {:.2g} ns more for each other that is cached.",
                  format_seconds(costs.evict_s), costs.scan_s * 1e9)};
}

std::optional<DescribedCurve> fit_metric(Curve curve, const Metric& metric, const std::vector<double>& x,
                                         const std::vector<double>& y, double cache) {
  if (curve == Curve::quadratic && metric.name == "eviction_max") return fit_model(x, y, cache);
  const auto fitted = fit_curve(curve, x, y);
  if (!fitted) return std::nullopt;
  if (curve == Curve::power)
    return DescribedCurve{
        *fitted, fmt::format("The fitted curve grows with the number of tables to the power {:.2f}.", fitted->second)};
  constexpr double kStep = 10'000;
  return DescribedCurve{
      *fitted, fmt::format("The fitted curve is {} times n plus {} times n squared, for n tens of thousands of tables.",
                           format_metric(metric.unit, fitted->first * kStep),
                           format_metric(metric.unit, fitted->second * kStep * kStep))};
}

std::optional<double> miss_of(const DescribedCurve& curve, const Point& point) {
  return point.usable() ? std::optional(curve.at(point.tables) / point.value.value_or(0) - 1) : std::nullopt;
}

std::string check_sentence(std::optional<double> miss) {
  if (!miss) return "The variant left out gave no value, so the curve is unchecked.";
  return fmt::format(
      "It misses the variant left out by {:.0f}%{}.", 100 * std::abs(*miss),
      std::abs(*miss) > kLargestMiss ? ", so do not rely on the forecast: try --repeats, or a larger --scale" : "");
}

}  // namespace

Section describe_fit(const Study& study, const Fit& fit, const StudyResults& results, std::uint64_t forecast_tables) {
  const Metric& metric = find_metric(fit.metric);
  const std::size_t step = require_measured(study, metric);
  const std::string counted = is_about_eviction(metric) ? "tables cached" : "tables";
  Section section{.title = text_of(metric) + " against the number of " + counted};
  std::vector<Point> points;
  std::vector<double> x;
  std::vector<double> y;
  for (std::size_t variant = 0; variant < results.size(); ++variant) {
    const Point& point = points.emplace_back(point_of(results[variant][step], metric));
    if (point.cut_short) {
      add_sentence(section.paragraphs, "'{}' ended inside a stall, so its value is not used. Give the run more time.",
                   study.variants[variant].name);
    }
    if (study.variants[variant].name == fit.held_out || !point.usable()) continue;
    x.push_back(point.tables);
    y.push_back(point.value.value_or(0));
  }
  const auto curve = fit_metric(fit.curve, metric, x, y,
                                as_real(cache_settings_in(results.front()[step].front().server.variables).definitions));
  if (!curve) {
    section.paragraphs.emplace_back(
        "Fewer than two sizes gave a known value above 0, so there is no curve and no forecast.");
    return section;
  }

  section.table.header = {"variant", counted, "measured", "curve", "off by"};
  std::optional<double> held_out_miss;
  for (std::size_t variant = 0; variant < points.size(); ++variant) {
    const Point& point = points[variant];
    const bool held_out = study.variants[variant].name == fit.held_out;
    const std::optional<double> miss = miss_of(*curve, point);
    if (held_out) held_out_miss = miss;
    section.add_row(
        {study.variants[variant].name + (held_out ? " (left out of the fit)" : ""), format_number(point.tables),
         (point.cut_short ? "at least " : "") + format_metric(metric.unit, point.value),
         format_metric(metric.unit, curve->at(point.tables)), miss ? fmt::format("{:+.0f}%", 100 * *miss) : "-"});
  }
  const double size = as_real(forecast_tables);
  section.paragraphs.push_back(curve->description + " " + check_sentence(held_out_miss));
  section.paragraphs.push_back(
      "Forecast, not a measurement: " + text_of(metric) +
      fmt::format(" of {} with {} {}. That is {} times the largest size fitted; --forecast sets it.",
                  format_metric(metric.unit, curve->at(size)), format_count(forecast_tables), counted,
                  format_number(size / std::ranges::max(x))));
  return section;
}

}  // namespace dictstorm
