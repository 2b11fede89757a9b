{{- if .Values.sink.enabled }}
{{- $args := list "sink" "--metrics=0.0.0.0:7480" }}
{{- $pod := dict "root" . "stage" "sink" "args" $args "secrets" (list "clickhouse") "ports" (dict "http" 7480) "ready" "/readyz" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "daybreak.name" . }}-sink
  labels: {{- include "daybreak.selector" $pod | nindent 4 }}
spec:
  replicas: 1
  # A new sink is not ready until the old one has stopped writing.
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "daybreak.selector" $pod | nindent 6 }}
  template: {{- include "daybreak.pod" $pod | nindent 4 }}
{{- end }}
