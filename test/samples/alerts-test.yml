# For `promtool test rules`: a server that is well for ten minutes, stalls for ten, and then goes down.
rule_files: [../../docs/monitoring/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - series: 'dictstorm_stalls_total{instance="db1", job="dictstorm", cause="dictionary-eviction"}'
        values: 0+0x10 1+1x9 10+0x20
      - series: 'dictstorm_stall_seconds_total{instance="db1", job="dictstorm", cause="dictionary-eviction"}'
        values: 0+0x10 4+4x9 40+0x20
      - series: 'dictstorm_stall_seconds_total{instance="db1", job="dictstorm", cause="client-pause"}'
        values: 0+30x40
      - series: 'dictstorm_stalled{instance="db1", job="dictstorm"}'
        values: 0+0x17 1+0x22
      - series: 'dictstorm_server_up{instance="db1", job="dictstorm"}'
        values: 1+0x20 0+0x19
      - series: 'dictstorm_canary_up{instance="db1", job="dictstorm"}'
        values: 1+0x24 0+0x15
    alert_rule_test:
      - {eval_time: 10m, alertname: MySQLDictionaryEvictionStalls, exp_alerts: []}
      - {eval_time: 10m, alertname: MySQLLosesTimeToStalls, exp_alerts: []}
      - {eval_time: 10m, alertname: MySQLStalledNow, exp_alerts: []}
      - {eval_time: 10m, alertname: MySQLUnreachable, exp_alerts: []}
      - {eval_time: 10m, alertname: DictstormIsBlind, exp_alerts: []}
      - eval_time: 12m
        alertname: MySQLDictionaryEvictionStalls
        exp_alerts:
          - exp_labels: {cause: dictionary-eviction, instance: db1, job: dictstorm, severity: warning}
            exp_annotations: {summary: "db1 stops while InnoDB trims its dictionary cache. `dictstorm inspect` gives the cure."}
      - eval_time: 20m
        alertname: MySQLLosesTimeToStalls
        exp_alerts:
          - exp_labels: {instance: db1, job: dictstorm, severity: critical}
            exp_annotations: {summary: "db1 was stalled for over 2% of the last ten minutes."}
      - eval_time: 20m
        alertname: MySQLStalledNow
        exp_alerts:
          - exp_labels: {instance: db1, job: dictstorm, severity: critical}
            exp_annotations: {summary: "db1 is in a stall, or threads are piling up on a metadata lock."}
      - {eval_time: 23m, alertname: MySQLStalledNow, exp_alerts: []}
      - eval_time: 23m
        alertname: MySQLUnreachable
        exp_alerts:
          - exp_labels: {instance: db1, job: dictstorm, severity: critical}
            exp_annotations: {summary: "dictstorm on db1 cannot reach its server."}
      - eval_time: 37m
        alertname: DictstormIsBlind
        exp_alerts:
          - exp_labels: {instance: db1, job: dictstorm, severity: warning}
            exp_annotations: {summary: "Stalls on db1 are not being timed."}
