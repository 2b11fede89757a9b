{{- range keys .Values.config }}
{{- if has (lower .) (list "source" "log" "users" "clickhouse") }}
{{- fail (printf "config.%s would be in a ConfigMap, which is no place for passwords: put it in the Secret" .) }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "daybreak.name" . }}
  labels: {{- include "daybreak.labels" . | nindent 4 }}
data:
  daybreak.yaml: {{ toYaml .Values.config | toJson }}
  views.sql: {{ toJson .Values.views }}
