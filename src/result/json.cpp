#include "dictstorm/result/json.h"

#include <algorithm>

#include "dictstorm/base/encoding.h"
#include "dictstorm/base/json_fields.h"
#include "dictstorm/base/units.h"
#include "dictstorm/result/work.h"

namespace dictstorm {

/// For a key that is left out unless it applies.
#define KEY_IF(applies, member) \
  (!std::is_const_v<std::remove_reference_t<decltype(it)>> || (applies) ? KEY(member) : void())

FIELDS(Latency, KEY(p50), KEY(p99), KEY(p999), KEY(max));
FIELDS(Bucket, KEY(ms), KEY(count));
FIELDS(ErrorCount, KEY(code), KEY(count), KEY(message));
FIELDS(StatementTotals, KEY(line), KEY(sql), KEY(operations), KEY(errors), KEY(latency_ms),
       KEY_IF(!it.histogram.empty(), histogram));
FIELDS(KindTotals, KEY(operations), KEY(errors), KEY(rows_changed), KEY(latency_ms), KEY(histogram), KEY(unanswered),
       KEY_IF(!it.statements.empty(), statements));
FIELDS(Totals, KEY(operations), KEY(errors), KEY(seconds), KEY(per_second), KEY(distinct_tables), KEY(latency_ms),
       KEY(service_ms), KEY(backlog), KEY(unfinished), KEY(distinct_tables_estimated), KEY(connects), KEY(connect_ms),
       KEY(prepares), KEY_IF(!it.service_histogram.empty(), service_histogram),
       KEY_IF(!it.connect_histogram.empty(), connect_histogram));
FIELDS(Interval, KEY(start_s), KEY(seconds), KEY(operations), KEY(errors), KEY(latency_ms), KEY(stalled_s),
       KEY_IF(it.tables, tables), KEY_IF(!it.histogram.empty(), histogram), KEY_IF(it.has_replica, replica_lag_s));
FIELDS(Snapshot, KEY(waits), KEY(dict_sys_waiters), KEY(dict_operation_lock_waiters), KEY(eviction),
       KEY(longest_wait_s), KEY(holder), KEY(other_latch), KEY(main_thread_state), KEY(dictionary_bytes),
       KEY(root_latch));
FIELDS(Sample, KEY(at_s), KEY(took_s), KEY(reply), Fields<Snapshot>::visit(it, field));
FIELDS(SavedSnapshot, KEY(line), KEY(time), KEY(complete), KEY_IF(!it.damage.empty(), damage),
       Fields<Snapshot>::visit(it, field));
FIELDS(Reading, KEY(at_s), KEY(took_s), KEY(probe), KEY(values));
FIELDS(ProbeReport, KEY(state), KEY(detail), KEY(calls), KEY(seconds), KEY(failures));
FIELDS(Stack, KEY(frames), KEY(samples));
FIELDS(Stall, KEY(start_s), KEY(duration_s), KEY(cause), KEY(evidence), KEY(dict_sys_waiters), KEY(ended),
       KEY(estimated), KEY(monotonic_start_s), KEY(monotonic_end_s), KEY(status_text), KEY(stacks), KEY(root_latch),
       KEY(sampled));
FIELDS(Slowdown, KEY(start_s), KEY(duration_s), KEY(per_second), KEY(usual_per_second));
FIELDS(Cure, KEY(working_set), KEY(table_definition_cache), KEY(estimated_memory_bytes), KEY(memory_measured),
       KEY(host_available_bytes));
FIELDS(Warning, KEY(id), KEY(message));
FIELDS(GateOutcome, KEY(condition), KEY(value), KEY(failed), KEY(at_least), KEY(doubt));
FIELDS(Server, KEY(version), KEY(variables), KEY(counters), KEY(may_set_globals), KEY(flags));
FIELDS(DatasetSummary, KEY(name), KEY(schemas), KEY(tables), KEY(layout), KEY(definition), KEY(rows), KEY(foreign_keys),
       KEY(cache_entries), KEY(never_evicted), KEY(evictable_on_server), KEY_IF(!it.unwritten.empty(), unwritten));
FIELDS(Client, KEY(version), KEY(hosts), KEY(clock_uncertainty_s), KEY(cpu_s), KEY(peak_memory_bytes),
       KEY(busiest_loop_share), KEY(blocked_s), KEY(core_wait_s), KEY(core_turns));
FIELDS(OddSchema, KEY(schema), KEY(difference));
FIELDS(SchemaGroup, KEY(schemas), KEY(tables), KEY(cache_entries), KEY(never_evicted), KEY(examples), KEY(odd_count),
       KEY(odd));
FIELDS(Width, KEY(columns), KEY(indexes), KEY(auto_increment_share));
FIELDS(Inventory, KEY(schemas), KEY(tables), KEY(cache_entries), KEY(never_evicted), KEY(partitions),
       KEY(hidden_fulltext_tables), KEY(evictable_on_server), KEY(complete), KEY(missing_grant), KEY(seconds),
       KEY(groups), KEY(width));
FIELDS(TrafficShare, KEY(name), KEY(opens_per_second), KEY_IF(it.count != 1, count), KEY_IF(it.entries != 1, entries));
FIELDS(TenantRate, KEY(schema), KEY(opens_per_second));
FIELDS(RecordedTraffic, KEY(seconds), KEY(opens_per_second), KEY(write_share), KEY(tables_touched), KEY(busiest),
       KEY(repeats), KEY(connections), KEY(cold_opens_per_second), KEY(expected_cold_opens_per_second),
       KEY(tables_in_an_hour), KEY(fitted_pareto_h), KEY(why_fitted), KEY(tenants), KEY(tables));
FIELDS(Costs, KEY(evict_s), KEY(scan_s), KEY(bytes_per_entry), KEY(bytes_per_definition), KEY(bytes_per_handle),
       KEY(basis), KEY(memory_basis), KEY(tables), KEY(server), KEY(scan_growth), KEY(open_s), KEY(source));
FIELDS(Outlook, KEY(stall_s), KEY(stall_low_s), KEY(stall_high_s), KEY(period_s), KEY(memory_bytes), KEY(basis),
       KEY(lost_share), KEY(schemas), KEY(cache), KEY(cached), KEY(evicted), KEY(after_sweep_s));
FIELDS(Headroom, KEY(limit_s), KEY(today), KEY(schemas), KEY(schemas_low), KEY(schemas_high), KEY(traffic_multiple));
FIELDS(Growth, KEY(today), KEY(cured), KEY(schemas_at_largest_cache), KEY(assumptions));
FIELDS(CapacityPoint, KEY(schemas), KEY(stall_s), KEY(memory_bytes), KEY(failed), KEY(values));
FIELDS(Capacity, KEY(schemas), KEY(estimated_limit), KEY(limited_by), KEY(confirmed), KEY(low), KEY(high), KEY(note),
       KEY(stall_limit_s), KEY(memory_limit_bytes), KEY(base_memory_bytes), KEY(points));
FIELDS(Phase, KEY(seconds), KEY(per_second), KEY(latency_ms), KEY(errors), KEY(stalled_s));
FIELDS(JobFailure, KEY(place), KEY(code), KEY(message));
FIELDS(Job, KEY(name), KEY(start_s), KEY(duration_s), KEY(errors), KEY(latency_ms), KEY(finished), KEY(planned),
       KEY(done), KEY(failures), KEY(exit_status), KEY_AS("last_words", last_error_line), KEY(before), KEY(during),
       KEY(after));
namespace {

/// The inverse of `as_texts`. Format 1 stores the settings as text, so this is the one place that parses them.
Settings settings_from(Texts texts) {
  const auto take = [&](const char* name) {
    const auto value = lookup(texts, name);
    texts.erase(name);
    return value;
  };
  Settings settings{.rate = whole_number<double>(take("rate").value_or("")),
                    .existing = take("existing").value_or(""),
                    .allow_writes = take("allow-writes").has_value(),
                    .instrument = take("instrument").has_value(),
                    .profile_server = take("profile-server").has_value(),
                    .replica = take("replica").has_value()};
  if (const auto scheduling = take("scheduling")) settings.batch_scheduling = scheduling == "batch";
  if (const auto warmup = take("warmup")) settings.warmup_s = parse_formatted_seconds(*warmup);
  settings.shown = std::move(texts);
  return settings;
}

void visit_settings(auto& settings, auto&& field) {
  Texts texts = as_texts(settings);
  field("settings", texts);
  if constexpr (!std::is_const_v<std::remove_reference_t<decltype(settings)>>) settings = settings_from(texts);
}

}  // namespace

#define KEY_IN(part, member) KEY_AS(#member, part.member)
FIELDS(Result, KEY(format), KEY(command), KEY(complete), KEY(ended_early), KEY(started_at), KEY(monotonic_origin_s),
       KEY(unix_origin_s), KEY(command_line), visit_settings(it.settings, field), KEY(server), KEY(dataset),
       KEY_AS("standing", inspection.server_status), KEY_IN(inspection, over_cache), KEY_IN(inspection, inventory),
       KEY_IN(inspection, traffic), KEY(capacity), KEY_IN(estimates, costs), KEY_IN(estimates, outlook),
       KEY_IN(estimates, growth), KEY_IN(estimates, headroom), KEY(client), KEY(totals), KEY_IN(load, kinds),
       KEY_IN(load, jobs), KEY_IN(load, errors), KEY_IN(load, reconnect_errors), KEY(measures), KEY(stalls_known),
       KEY(stalls), KEY(stalls_omitted), KEY(stall_period_s), KEY_IN(load, slowdowns), KEY_IN(estimates, cure),
       KEY(warnings), KEY(gates), KEY_IN(observed, probes), KEY_IN(observed, samples), KEY_IN(observed, readings),
       KEY(intervals));
FIELDS(JournalEntry, KEY(samples), KEY(readings), KEY(stalls));

namespace {

/// Copying a deep tree would overflow the stack. The library's own way to limit depth takes quadratic time on a list.
void check_depth(std::string_view text) {
  constexpr int kDeepest = 32;
  int depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\') ++at;
    if (c == '"') quoted = !quoted;
    if (!quoted) depth += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
    if (depth > kDeepest) throw usage_error("it is not a dictstorm result: it nests too deeply");
  }
}

/// A missing key leaves its field at 0, and a gate must not pass on that.
void note_absent_keys(const Json& json, Result& result) {
  for (const char* key :
       {"/slowdowns", "/totals/operations", "/totals/errors", "/totals/seconds", "/totals/latency_ms/p50",
        "/totals/latency_ms/p99", "/totals/latency_ms/p999", "/totals/latency_ms/max"}) {
    if (!json.contains(Json::json_pointer(key))) result.absent_keys.insert(key);
  }
  const bool has_stalls = json.contains("stalls") && std::ranges::all_of(json["stalls"], [](const Json& stall) {
                            return stall.contains("duration_s");
                          });
  result.stalls_known = result.stalls_known && has_stalls;
}

Json parse(std::string_view text) {
  check_depth(text);
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    if (trim(text).empty()) throw usage_error("it is empty");
    if (error.byte > text.size()) throw usage_error("it is cut short: the JSON ends in the middle");
    throw usage_error("it is not valid JSON: {:.200}", text_after(error.what(), "] ").value_or(""));
  } catch (const Json::exception& error) {
    throw usage_error("it is not valid JSON: {:.200}", error.what());
  }
}

/// A killed command leaves its findings inside the intervals, and no totals.
void absorb_journal(const Json& intervals, Result& result) {
  for (std::size_t index = 0; index < intervals.size(); ++index) {
    if (!intervals[index].contains("journal")) continue;
    JournalEntry entry;
    decode(intervals[index]["journal"], entry);
    result.observed.samples.insert(result.observed.samples.end(), entry.samples.begin(), entry.samples.end());
    result.observed.readings.insert(result.observed.readings.end(), entry.readings.begin(), entry.readings.end());
    result.stalls.insert(result.stalls.end(), entry.stalls.begin(), entry.stalls.end());
    const Interval& interval = result.intervals[index];
    result.totals.operations += interval.operations;
    result.totals.errors += interval.errors;
    result.totals.seconds = interval.start_s + interval.seconds;
    if (work_of(result).has_load())
      result.totals.per_second = static_cast<double>(result.totals.operations) / result.totals.seconds;
  }
}

}  // namespace

std::string result_to_json(const Result& result) {
  std::string text;
  // Item by item: a tree of a day's samples would take many times the memory of its text.
  Fields<Result>::visit(result, [&]<typename Value>(const char* key, const Value& value) {
    text += fmt::format("{}\n\"{}\": ", text.empty() ? "{" : ",", key);
    if constexpr (kIsA<Value, std::vector>) {
      text += '[';
      for (const auto& item : value) text += (&item == value.data() ? "\n" : ",\n") + dump(encode(item));
      text += ']';
    } else {
      text += dump(encode(value));
    }
  });
  return text + "}\n";
}

Result result_from_json(std::string_view text) {
  const Json json = parse(text);
  for (const char* key : {"format", "command", "totals"}) {
    if (!json.is_object() || !json.contains(key))
      throw usage_error("it is not a dictstorm result: it has no \"{}\"", key);
  }
  if (json["format"].is_number() && json["format"].get<double>() > kResultFormat) {
    throw usage_error("it has format {}, and this dictstorm reads up to {}; use a newer dictstorm",
                      dump(json["format"]), kResultFormat);
  }
  Result result;
  result.stalls_known = true;
  try {
    decode(json, result);
    note_absent_keys(json, result);
    if (json.contains("intervals")) absorb_journal(json["intervals"], result);
  } catch (const std::exception& error) {
    throw usage_error("it is not a valid result: {}", error.what());
  }
  for (std::size_t index = 0; index < result.intervals.size(); ++index) {
    Interval& interval = result.intervals[index];
    const double end =
        index + 1 < result.intervals.size() ? result.intervals[index + 1].start_s : result.totals.seconds;
    interval.has_replica = result.settings.replica;
    if (interval.seconds <= 0) interval.seconds = end - interval.start_s;
  }
  return result;
}

Result load_result(const fs::path& path) {
  const std::string text = decode_text(read_input(path, 1024 * kMiB));
  try {
    return result_from_json(text);
  } catch (const Error& error) {
    throw usage_error("cannot read {}: {}", path.string(), error.what());
  }
}

std::string journal_entry_to_json(const JournalEntry& entry) {
  Json json = encode(entry.interval);
  json["journal"] = encode(entry);
  return dump(json);
}

std::string stall_to_json(const Stall& stall) { return dump(encode(stall)); }

std::string snapshots_to_json(const std::vector<SavedSnapshot>& snapshots) {
  return dump(Json{{"snapshots", encode(snapshots)}}, 2) + "\n";
}

}  // namespace dictstorm
