#include "built_in_functions.h"

#include <algorithm>

#include "dictstorm/base/text.h"

namespace dictstorm {

namespace {

constexpr std::string_view kHarmlessWords =
    // Keywords
    "all and any as between by case columns default distinct div do else elseif escape exists except explain from "
    "group having if in index intersect interval is join key lateral like limit match against mod not of on or over "
    "partition regexp return rlike rollup row select set some straight_join then union until using value values when "
    "where while xor "
    // Types
    "bigint binary bit char character dec decimal double enum float int integer mediumint nchar numeric smallint "
    "tinyint varbinary varchar datetime "
    // Aggregates and windows
    "avg bit_and bit_or bit_xor count cume_dist dense_rank first_value group_concat grouping lag last_value lead max "
    "min nth_value ntile percent_rank rank row_number std stddev stddev_pop stddev_samp sum var_pop var_samp variance "
    // Control and named locks
    "any_value benchmark cast coalesce convert greatest ifnull isnull least name_const nullif sleep get_lock "
    "release_lock is_free_lock is_used_lock "
    // The session
    "charset coercibility collation connection_id current_role current_user database found_rows last_insert_id "
    "row_count schema session_user system_user user version "
    // Numbers
    "abs acos asin atan atan2 bit_count ceil ceiling conv cos cot crc32 degrees exp floor ln log log10 log2 pi pow "
    "power radians rand round sign sin sqrt tan truncate "
    // Strings
    "ascii bin bit_length char_length character_length concat concat_ws elt export_set field find_in_set format "
    "from_base64 hex insert instr lcase left length locate lower lpad ltrim make_set mid oct octet_length ord "
    "position quote regexp_instr regexp_like regexp_replace regexp_substr repeat replace reverse right rpad rtrim "
    "soundex space strcmp substr substring substring_index to_base64 trim ucase unhex upper weight_string "
    "extractvalue updatexml format_bytes format_pico_time "
    // Dates and times
    "adddate addtime convert_tz curdate current_date current_time current_timestamp curtime date date_add date_format "
    "date_sub datediff day dayname dayofmonth dayofweek dayofyear extract from_days from_unixtime get_format hour "
    "last_day localtime localtimestamp makedate maketime microsecond minute month monthname now period_add "
    "period_diff quarter sec_to_time second str_to_date subdate subtime sysdate time time_format time_to_sec timediff "
    "timestamp timestampadd timestampdiff to_days to_seconds unix_timestamp utc_date utc_time utc_timestamp week "
    "weekday weekofyear year yearweek "
    // Hashes and identifiers
    "aes_decrypt aes_encrypt compress md5 random_bytes sha sha1 sha2 uncompress uncompressed_length bin_to_uuid "
    "is_uuid uuid uuid_short uuid_to_bin inet_aton inet_ntoa inet6_aton inet6_ntoa is_ipv4 is_ipv6 "
    // JSON
    "json_array json_array_append json_array_insert json_arrayagg json_contains json_contains_path json_depth "
    "json_extract json_insert json_keys json_length json_merge json_merge_patch json_merge_preserve json_object "
    "json_objectagg json_overlaps json_pretty json_query json_quote json_remove json_replace json_schema_valid "
    "json_search json_set json_table json_type json_unquote json_valid json_value "
    // Geometry
    "linestring point polygon mbrcontains mbrintersects mbrwithin st_area st_asbinary st_asgeojson st_astext "
    "st_buffer st_centroid st_contains st_distance st_distance_sphere st_geomfromgeojson st_geomfromtext "
    "st_geomfromwkb st_intersects st_latitude st_length st_longitude st_pointfromtext st_srid st_within st_x st_y ";

}  // namespace

bool is_harmless_before_parenthesis(std::string_view word) {
  static const std::vector<std::string_view> kWords = split(trim(kHarmlessWords), ' ');
  return std::ranges::count(kWords, to_lower(word)) > 0;
}

}  // namespace dictstorm
