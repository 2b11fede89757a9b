{{- $shards := .Values.shards }}
{{- if not $shards.tables }}
{{ include "daybreak.aggregators" (dict "root" . "pods" .Values.aggregator.replicas) }}
{{- else if not .Values.checkpoints }}
{{- fail "shards need checkpoints: a bucket through which partitions move between pods" }}
{{- else if gt (int $shards.nodes) (int $shards.partitions) }}
{{- fail "shards.nodes is more than shards.partitions, so some pods would have none" }}
{{- else }}
{{- range until (int .Values.aggregator.replicas) }}
---
{{ include "daybreak.aggregators" (dict "root" $ "pods" $shards.nodes "group" (printf "replica-%d" .)) }}
{{- end }}
{{- end }}
