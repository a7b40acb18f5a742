name: many-tables
on:
  pull_request:
  schedule:
    - cron: "0 3 * * *"

jobs:
  smoke:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - name: Get dictstorm's source
        uses: actions/checkout@v4
        with:
          repository: ${{ vars.DICTSTORM_REPOSITORY }}
      - name: Build it
        run: ./dev build
      - name: Test the server
        run: >
          build/release/dictstorm study smoke --mysqld /usr/sbin/mysqld
          --set table_definition_cache=30000
          --fail-if 'eviction_stalls>0' --fail-if 'table_opens_per_query>1.1'
          --junit smoke.xml --markdown "$GITHUB_STEP_SUMMARY" --html smoke.html
      - name: Keep the report
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: smoke
          path: smoke.*
