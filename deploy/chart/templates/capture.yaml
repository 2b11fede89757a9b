{{- $args := list "capture" "--metrics=0.0.0.0:7480" }}
{{- with .Values.shards.tables }}
{{- $args = concat $args (list (print "--shard=" (join "," .)) (printf "--partitions=%d" (int $.Values.shards.partitions))) }}
{{- end }}
{{- /* One that stands by fails /readyz, so a rollout that asked it would never end. */}}
{{- $pod := dict "root" . "stage" "capture" "args" $args "secrets" (list "source" "hash-key") "ports" (dict "http" 7480) "ready" "/healthz" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "daybreak.name" . }}-capture
  labels: {{- include "daybreak.selector" $pod | nindent 4 }}
spec:
  replicas: {{ .Values.capture.replicas }}
  # A capture that cannot follow the source says so and exits. The old ones must outlast that.
  minReadySeconds: 15
  selector:
    matchLabels: {{- include "daybreak.selector" $pod | nindent 6 }}
  template: {{- include "daybreak.pod" $pod | nindent 4 }}
