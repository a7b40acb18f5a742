#include <rapidcheck.h>

#include "dictstorm/schema/schema_template.h"
#include "dictstorm/schema/shape.h"
#include "support/support.h"

namespace dictstorm {

TEST(Batches, CoverEachTableOnceInOrder) {
  EXPECT_TRUE(rc::check([] {
    const Shape shape{.schemas = *rc::gen::inRange<std::uint64_t>(1, 9),
                      .tables = *rc::gen::inRange<std::uint64_t>(1, 200)};
    const Batches batches(shape, *rc::gen::inRange<std::uint64_t>(1, 300));
    std::uint64_t next = 0;
    for (std::uint64_t number = 0; number < batches.covering(shape.total_tables()); ++number) {
      const Batch batch = batches.at(number);
      RC_ASSERT(batch.schema * shape.tables + batch.first_table == next);
      RC_ASSERT(batches.tables_before(number) == next);
      next += batch.count;
      RC_ASSERT(batches.holding(next - 1) == number);
    }
    RC_ASSERT(next == shape.total_tables());
  }));
}

TEST(Forecast, ABillionTablesNeedNoLoop) {
  const Forecast whole =
      forecast({.schemas = 1'000'000, .tables = 1000, .blueprint = repeated_table("", "", {})}, 16384);
  EXPECT_EQ(whole.files, 1'000'000U);
  EXPECT_NEAR(whole.bytes, 50e12, 10e12);
}

}  // namespace dictstorm
