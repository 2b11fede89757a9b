# Prometheus's rules. They expect every stage under the job "daybreak". A pipeline's processes may differ in the labels
# instance and pod, and in no other.
groups:
  - name: daybreak
    rules:
      - alert: DaybreakDown
        expr: up{job="daybreak"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The process does not answer.

      # One that stands by is not ready, so only the best of a pipeline's counts.
      - alert: DaybreakNotCapturing
        expr: max without (instance, pod) (daybreak_capture_ready) == 0 or absent(daybreak_capture_ready)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No capture follows the source, which keeps WAL meanwhile. Start one, or run daybreak teardown.

      - alert: DaybreakRetainsWAL
        expr: >-
          max without (instance, pod) (
            daybreak_slot_retained_wal_bytes > daybreak_slot_wal_limit_bytes / 2 or daybreak_slot_retained_wal_bytes > 20e9
          )
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The source keeps {{ humanize1024 $value }}B of WAL for the slot. Look for a long transaction, or a log that takes no writes.

      - alert: DaybreakBehind
        expr: daybreak_aggregator_lag_seconds > 60 or daybreak_cluster_shard_lag_seconds > 60
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Answers are {{ humanizeDuration $value }} old. daybreak.progress has the cause.

      - alert: DaybreakPartitionUnserved
        expr: max without (instance, pod) (sum without (state) (daybreak_cluster_partitions{state!="served"})) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Partitions that no node serves: {{ $value }}. Queries on sharded tables fail."

      - alert: DaybreakCheckpointsFail
        expr: increase(daybreak_aggregator_checkpoint_failures_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No checkpoint can be written, so a restart will be slow. The aggregator's output has the cause.

      - alert: DaybreakSinkBehind
        expr: daybreak_sink_lag_seconds > 60 or daybreak_sink_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: ClickHouse is behind the source. The sink's output has the cause.

      - alert: DaybreakRelationUnreadable
        expr: daybreak_aggregator_tables{state="failed"} > 0 or daybreak_aggregator_views{state=~"failing|unbound|given up"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A table or a view cannot be read. daybreak.tables and daybreak.views have the remedy.
