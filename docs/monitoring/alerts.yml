# Alert rules for `dictstorm watch --listen`, scraped as the job "dictstorm".
groups:
  - name: dictstorm
    rules:
      - alert: MySQLDictionaryEvictionStalls
        expr: increase(dictstorm_stalls_total{cause="dictionary-eviction"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} stops while InnoDB trims its dictionary cache. `dictstorm inspect` gives the cure."
      - alert: MySQLLosesTimeToStalls
        expr: sum without (cause) (rate(dictstorm_stall_seconds_total{cause!="client-pause"}[10m])) > 0.02
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} was stalled for over 2% of the last ten minutes."
      - alert: MySQLStalledNow
        expr: dictstorm_stalled == 1 and dictstorm_server_up == 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is in a stall, or threads are piling up on a metadata lock."
      - alert: MySQLUnreachable
        expr: dictstorm_server_up == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "dictstorm on {{ $labels.instance }} cannot reach its server."
      - alert: DictstormIsBlind
        expr: up{job="dictstorm"} == 0 or dictstorm_canary_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Stalls on {{ $labels.instance }} are not being timed."
