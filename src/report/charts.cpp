#include "dictstorm/report/charts.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "dictstorm/base/json_fields.h"
#include "dictstorm/report/words.h"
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

std::vector<double> midpoints(const Result& result) {
  return each(result.intervals, [](const Interval& i) { return i.start_s + i.seconds / 2; });
}

Line rate_line(const Result& result, std::string label) {
  return {std::move(label), each(result.intervals, [](const Interval& i) { return Value(i.per_second()); }), true};
}

Line latency_line(const Result& result, std::string label, double Latency::* member) {
  return {std::move(label), each(result.intervals, [&](const Interval& i) {
            return i.latency_ms ? Value((*i.latency_ms).*member / 1000) : Value();
          })};
}

void add_interval_charts(const Result& result, Json& charts) {
  const Work work = work_of(result);
  const std::vector<double> times = midpoints(result);
  if (result.totals.per_second || work.has_load()) {
    const Line errors{"errors", each(result.intervals, [&](const Interval& i) {
                        return result.totals.errors > 0 ? Value(static_cast<double>(i.errors) / i.seconds) : Value();
                      })};
    charts.push_back(
        chart("Throughput", "rate", times, {rate_line(result, work.replayed ? "operations" : "tables"), errors}));
    charts.push_back(chart("Tables in the dataset", "count", times,
                           {{"tables", each(result.intervals, [](const Interval& i) { return Value(i.tables); })}}));
    charts.push_back(chart(work.replayed ? "Latency" : "Time for a statement", "seconds", times,
                           {latency_line(result, "p50", &Latency::p50), latency_line(result, "p99", &Latency::p99),
                            latency_line(result, "max", &Latency::max)}));
  }
  if (!result.settings.replica) return;
  charts.push_back(chart("Replica lag (a gap is unknown)", "lag", times,
                         {{"behind", each(result.intervals, &Interval::replica_lag_s)}}));
  charts.back()["expected"] = true;
}

void add_sample_charts(const Result& result, Json& charts) {
  const std::vector<double> times = each(result.observed.samples, &Sample::at_s);
  const auto line = [&](const char* label, std::optional<std::uint64_t> Snapshot::* member) {
    return Line{label, each(result.observed.samples, [&](const Sample& sample) { return Value(sample.*member); })};
  };
  charts.push_back(chart(
      "Threads waiting for the dictionary", "count", times,
      {line("DICT_SYS", &Sample::dict_sys_waiters), line("operation lock", &Sample::dict_operation_lock_waiters)}));
  charts.back()["expected"] = work_of(result).is_about_stalls();
  charts.push_back(chart("Dictionary memory", "bytes", times, {line("allocated", &Sample::dictionary_bytes)}));
}

Json reading_chart(const Result& result, std::string_view title, std::string_view unit, std::string_view probe,
                   const std::vector<std::pair<const char*, const char*>>& counters) {
  std::vector<const Reading*> readings;
  for (const Reading& reading : result.observed.readings) {
    if (reading.probe == probe && (readings.empty() || reading.at_s - readings.back()->at_s > 0.4))
      readings.push_back(&reading);
  }
  std::vector<Line> lines;
  for (const auto& [label, name] : counters) {
    Line& line = lines.emplace_back(label);
    for (std::size_t index = 0; index < readings.size(); ++index) {
      const Value now = lookup(readings[index]->values, name);
      const Reading& earlier = *readings[index - std::min<std::size_t>(index, 1)];
      const double before = lookup(earlier.values, name).value_or(HUGE_VAL);
      if (unit == "bytes") {
        line.values.push_back(now);
      } else {
        line.values.push_back(index > 0 && now >= before
                                  ? Value((now.value_or(0) - before) / (readings[index]->at_s - earlier.at_s))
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
  for (const auto& [name, kind] : result.load.kinds) {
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
  return chart("Latency by percentile", "seconds", nines, work_of(result).replayed ? lines : std::vector<Line>{});
}

std::string safe_in_a_script(const Json& data) {
  return replace_all(replace_all(dump(data), "<", "\\u003c"), ">", "\\u003e");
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
  Json jobs = Json::array();
  for (const Job& job : result.load.jobs) jobs.push_back({rounded(job.start_s), rounded(job.duration_s)});
  // A chart without data is left out, unless the reader should know that the data is missing.
  Json shown = Json::array();
  for (Json& each : charts) {
    if (!each["lines"].empty() || each.value("expected", false)) shown.push_back(std::move(each));
  }
  return safe_in_a_script({{"seconds", rounded(result.totals.seconds)},
                           {"origin", encode(origin_of(result))},
                           {"stalls", stalls},
                           {"jobs", jobs},
                           {"charts", shown},
                           {"distribution", distribution(result)}});
}

std::string overlay_data(const std::vector<NamedResult>& results) {
  Json charts = {chart("Throughput", "rate", {}, {}), chart("Median latency", "seconds", {}, {}),
                 chart("Latency, 99th percentile", "seconds", {}, {})};
  std::map<std::size_t, int> repeats;
  double seconds = 0;
  for (const NamedResult& named : results) {
    const Result& result = *named.result;
    const std::size_t series = named.series.value_or(&named - results.data());
    const std::string label = named.group.empty() ? named.name : replace_all(named.name, ", " + named.group, "");
    const Line lines[] = {rate_line(result, label), latency_line(result, label, &Latency::p50),
                          latency_line(result, label, &Latency::p99)};
    for (std::size_t index = 0; index < charts.size(); ++index) {
      Json own = chart("", "", midpoints(result), {lines[index]});
      for (Json& line : own["lines"]) {
        line.update({{"x", own["x"]}, {"colour", series}, {"dash", repeats[series]}});
        charts[index]["lines"].push_back(std::move(line));
      }
    }
    ++repeats[series];
    seconds = std::max(seconds, result.totals.seconds);
  }
  return safe_in_a_script(
      {{"seconds", rounded(seconds)}, {"stalls", Json::array()}, {"jobs", Json::array()}, {"charts", charts}});
}

}  // namespace dictstorm
