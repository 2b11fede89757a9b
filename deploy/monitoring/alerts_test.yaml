# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]

tests:
  - name: a healthy pipeline, with a capture that stands by and a short delay
    interval: 1m
    input_series:
      - {series: 'up{job="daybreak", instance="a"}', values: 1x5 0 1x20}
      - {series: 'daybreak_capture_ready{instance="a"}', values: 1x5 0x20}
      - {series: 'daybreak_capture_ready{instance="b"}', values: 0x6 1x20}
      - {series: 'daybreak_slot_retained_wal_bytes{instance="a"}', values: 4e9x30}
      - {series: 'daybreak_slot_wal_limit_bytes{instance="a"}', values: 10e9x30}
      - {series: daybreak_aggregator_lag_seconds, values: 1x5 90 1x20}
      - {series: daybreak_aggregator_checkpoint_failures_total, values: 0 1 2 3x30}
      - {series: daybreak_sink_lag_seconds, values: 1x30}
      - {series: daybreak_sink_ready, values: 1x30}
      - {series: 'daybreak_aggregator_tables{state="left out"}', values: 3x30}
      - {series: 'daybreak_aggregator_views{state="failing"}', values: 0x30}
      - {series: 'daybreak_cluster_partitions{state="served"}', values: 6x30}
      - {series: 'daybreak_cluster_partitions{state="loading"}', values: 0x5 1 0x20}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[20m])', eval_time: 20m, exp_samples: []}

  - name: the only capture stops
    interval: 1m
    input_series:
      - {series: 'up{job="daybreak", instance="a"}', values: 1 0x20}
      - {series: 'daybreak_capture_ready{instance="a"}', values: 1 stale}
      - {series: daybreak_aggregator_lag_seconds, values: 0+60x20}
    alert_rule_test:
      - alertname: DaybreakDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, job: daybreak, instance: a}
            exp_annotations: {summary: The process does not answer.}
      - {alertname: DaybreakBehind, eval_time: 3m, exp_alerts: []}
      - &behind
        alertname: DaybreakBehind
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Answers are 4m 0s old. daybreak.progress has the cause.}
      - &notCapturing
        alertname: DaybreakNotCapturing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No capture follows the source, which keeps WAL meanwhile. Start one, or run daybreak teardown."}

  - name: neither capture can write the log, which is reported once
    interval: 1m
    input_series:
      - {series: 'daybreak_capture_ready{instance="a"}', values: 0x20}
      - {series: 'daybreak_capture_ready{instance="b"}', values: 0x20}
      - {series: 'daybreak_slot_retained_wal_bytes{instance="a"}', values: 0+1073741824x20}
      - {series: 'daybreak_slot_retained_wal_bytes{instance="b"}', values: 0+1073741824x20}
      - {series: 'daybreak_slot_wal_limit_bytes{instance="a"}', values: 10737418240x20}
      - {series: 'daybreak_slot_wal_limit_bytes{instance="b"}', values: 10737418240x20}
    alert_rule_test:
      - *notCapturing
      - {alertname: DaybreakRetainsWAL, eval_time: 7m, exp_alerts: []}
      - alertname: DaybreakRetainsWAL
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The source keeps 8GiB of WAL for the slot. Look for a long transaction, or a log that takes no writes."}

  - name: a slot without a limit
    interval: 1m
    input_series:
      - {series: daybreak_slot_retained_wal_bytes, values: 32212254720x5}
    alert_rule_test:
      - alertname: DaybreakRetainsWAL
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The source keeps 30GiB of WAL for the slot. Look for a long transaction, or a log that takes no writes."}

  - name: a sink that is slow, one that has never delivered, a failed table and a failing view
    interval: 1m
    input_series:
      - {series: 'daybreak_sink_lag_seconds{instance="slow"}', values: 90x20}
      - {series: 'daybreak_sink_ready{instance="new"}', values: 0x20}
      - {series: 'daybreak_aggregator_tables{state="failed"}', values: 1x20}
      - {series: 'daybreak_aggregator_views{state="failing"}', values: 1x20}
    alert_rule_test:
      - alertname: DaybreakSinkBehind
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: slow}
            exp_annotations: &sink {summary: ClickHouse is behind the source. The sink's output has the cause.}
          - {exp_labels: {severity: warning, instance: new}, exp_annotations: *sink}
      - alertname: DaybreakRelationUnreadable
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, state: failed}
            exp_annotations: &unreadable {summary: A table or a view cannot be read. daybreak.tables and daybreak.views have the remedy.}
          - {exp_labels: {severity: warning, state: failing}, exp_annotations: *unreadable}

  - name: a partition is missing and then loads, as two nodes see it, and a shard is behind
    interval: 1m
    input_series:
      - {series: 'daybreak_cluster_partitions{instance="a", state="missing"}', values: 1 0 0}
      - {series: 'daybreak_cluster_partitions{instance="a", state="loading"}', values: 0 1 1}
      - {series: 'daybreak_cluster_partitions{instance="b", state="loading"}', values: 0 1 1}
      - {series: daybreak_cluster_shard_lag_seconds, values: 240x5}
    alert_rule_test:
      - alertname: DaybreakPartitionUnserved
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Partitions that no node serves: 1. Queries on sharded tables fail."}
      - *behind

  - name: the store of checkpoints stays away
    interval: 1m
    input_series:
      - {series: daybreak_aggregator_checkpoint_failures_total, values: 0+1x20}
    alert_rule_test:
      - alertname: DaybreakCheckpointsFail
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "No checkpoint can be written, so a restart will be slow. The aggregator's output has the cause."}
