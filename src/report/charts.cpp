#include "dictstorm/report/charts.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "dictstorm/base/json_fields.h"
#include "dictstorm/result/histogram.h"
#include "dictstorm/result/work.h"

namespace dictstorm {

namespace {

constexpr std::size_t kMostPoints = 3000;

using Value = std::optional<double>;

struct Line {
  std::string label;
  std::vector<Value> values;
  bool low_is_worse = false;
};

Json rounded(Value value) {
  if (!value || !std::isfinite(*value)) return nullptr;
  return whole_number<double>(fmt::format("{:.7g}", *value)).value_or(*value);
}

Json chart(std::string_view title, std::string_view unit, const std::vector<double>& times,
           const std::vector<Line>& lines) {
  const std::size_t stride = times.size() / kMostPoints + 1;
  Json json{{"title", title}, {"unit", unit}, {"x", Json::array()}, {"lines", Json::array()}};
  for (std::size_t from = 0; from < times.size(); from += stride) json["x"].push_back(rounded(times[from]));
  for (const Line& line : lines) {
    if (std::ranges::none_of(line.values, &Value::has_value)) continue;
    Json values = Json::array();
    for (std::size_t from = 0; from < times.size(); from += stride) {
      Value worst;
      for (std::size_t index = from; index < std::min(from + stride, times.size()); ++index) {
        const Value& value = line.values[index];
        if (value && (!worst || (*value < *worst) == line.low_is_worse)) worst = value;
      }
      values.push_back(rounded(worst));
    }
    json["lines"].push_back({{"label", line.label}, {"values", values}});
  }
  return json;
}

template <typename Item, typename Function>
auto each(const std::vector<Item>& items, Function function) {
  std::vector<std::decay_t<std::invoke_result_t<Function, const Item&>>> values;
  values.reserve(items.size());
  for (const Item& item : items) values.push_back(std::invoke(function, item));
  return values;
}

void add_interval_charts(const Result& result, Json& charts) {
  if (result.intervals.empty()) return;
  const std::vector<double> times = each(result.intervals, [](const Interval& i) { return i.start_s + i.seconds / 2; });
  const auto latency = [&](const char* label, double Latency::* member) {
    return Line{label, each(result.intervals, [&](const Interval& i) {
                  return i.latency_ms ? Value((*i.latency_ms).*member / 1000) : Value();
                })};
  };
  charts.push_back(chart("Throughput", "rate", times,
                         {{work_of(result).replayed ? "operations" : "tables",
                           each(result.intervals, [](const Interval& i) { return Value(i.per_second()); }), true},
                          {"errors", each(result.intervals, [&](const Interval& i) {
                             return result.totals.errors > 0 ? Value(static_cast<double>(i.errors) / i.seconds)
                                                             : Value();
                           })}}));
  charts.push_back(
      chart("Latency", "seconds", times,
            {latency("p50", &Latency::p50), latency("p99", &Latency::p99), latency("max", &Latency::max)}));
}

void add_sample_charts(const Result& result, Json& charts) {
  const std::vector<double> times = each(result.samples, &Sample::at_s);
  const auto line = [&](const char* label, std::optional<std::uint64_t> Snapshot::* member) {
    return Line{label, each(result.samples, [&](const Sample& sample) { return Value(sample.*member); })};
  };
  charts.push_back(chart(
      "DICT_SYS waiters", "count", times,
      {line("DICT_SYS", &Sample::dict_sys_waiters), line("operation lock", &Sample::dict_operation_lock_waiters)}));
  charts.push_back(chart("Dictionary memory", "bytes", times, {line("allocated", &Sample::dictionary_bytes)}));
}

Json reading_chart(const Result& result, std::string_view title, std::string_view unit, std::string_view probe,
                   const std::vector<std::pair<const char*, const char*>>& counters) {
  std::vector<const Reading*> readings;
  for (const Reading& reading : result.readings) {
    if (reading.probe == probe && (readings.empty() || reading.at_s - readings.back()->at_s > 0.4))
      readings.push_back(&reading);
  }
  std::vector<Line> lines;
  for (const auto& [label, name] : counters) {
    Line& line = lines.emplace_back(label);
    for (std::size_t index = 0; index < readings.size(); ++index) {
      const Value now = lookup(readings[index]->values, name);
      const Value before = index > 0 ? lookup(readings[index - 1]->values, name) : Value();
      if (unit == "bytes") {
        line.values.push_back(now);
      } else {
        line.values.push_back(now && before && *now >= *before
                                  ? Value((*now - *before) / (readings[index]->at_s - readings[index - 1]->at_s))
                                  : Value());
      }
    }
  }
  return chart(title, unit, each(readings, &Reading::at_s), lines);
}

/// Latency against the number of nines: 2 is the 99th percentile.
Json distribution(const Result& result) {
  constexpr double kStep = 0.05;
  const double last = std::log10(std::max(static_cast<double>(result.totals.operations), 10.0));
  std::vector<double> nines;
  for (int step = 0; step * kStep < last + kStep; ++step) nines.push_back(step * kStep);
  std::vector<Line> lines;
  for (const auto& [name, kind] : result.kinds) {
    double total = 0;
    for (const Bucket& bucket : kind.histogram) total += static_cast<double>(bucket.count);
    auto bucket = kind.histogram.begin();
    double below = 0;
    lines.push_back({name, each(nines, [&](double x) {
                       if (kind.histogram.empty()) return Value();
                       for (; bucket + 1 != kind.histogram.end() &&
                              below + static_cast<double>(bucket->count) < total * (1 - std::pow(10, -x));
                            ++bucket)
                         below += static_cast<double>(bucket->count);
                       return Value(bucket->ms / 1000);
                     })});
  }
  return chart("Latency by percentile", "seconds", nines, lines);
}

}  // namespace

std::string chart_data(const Result& result) {
  Json charts = Json::array();
  add_interval_charts(result, charts);
  add_sample_charts(result, charts);
  charts.push_back(
      reading_chart(result, "Cache misses", "rate", "counters",
                    {{"table cache", "Table_open_cache_misses"}, {"definition cache", "Opened_table_definitions"}}));
  charts.push_back(reading_chart(result, "mysqld's memory", "bytes", "host", {{"resident", "mysqld_memory_bytes"}}));
  Json stalls = Json::array();
  for (const Stall& stall : result.stalls) stalls.push_back({rounded(stall.start_s), rounded(stall.duration_s)});
  const Json data{{"seconds", rounded(result.totals.seconds)},
                  {"stalls", stalls},
                  {"charts", charts},
                  {"distribution", distribution(result)}};
  return replace_all(replace_all(dump(data), "<", "\\u003c"), ">", "\\u003e");
}

}  // namespace dictstorm
