{{- $name := include "daybreak.name" . }}
{{- $aggregator := .Values.aggregator }}
{{- $args := list "aggregate" "--listen=0.0.0.0:7432" "--http=0.0.0.0:7480" }}
{{- $ports := dict "postgresql" 7432 "http" 7480 }}
{{- if $aggregator.flight }}
{{- $args = append $args "--flight=0.0.0.0:7433" }}
{{- $_ := set $ports "flight" 7433 }}
{{- end }}
{{- /* Even an empty file is applied, so that the last view to leave it is dropped. */}}
{{- $args = append $args "--views=/etc/daybreak/views.sql" }}
{{- $args = append $args (ternary "--data=/data" (print "--checkpoints=" .Values.checkpoints) (empty .Values.checkpoints)) }}
{{- $pod := dict "root" . "stage" "aggregator" "args" $args "secrets" list "ports" $ports "ready" "/readyz" }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "daybreak.selector" $pod | nindent 4 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "daybreak.selector" $pod | nindent 4 }}
  ports:
    {{- range $portName, $port := $ports }}
    - {name: {{ $portName }}, port: {{ $port }}, targetPort: {{ $portName }}}
    {{- end }}
---
apiVersion: apps/v1
kind: {{ ternary "StatefulSet" "Deployment" (empty .Values.checkpoints) }}
metadata:
  name: {{ $name }}-aggregator
  labels: {{- include "daybreak.selector" $pod | nindent 4 }}
spec:
  replicas: {{ $aggregator.replicas }}
  selector:
    matchLabels: {{- include "daybreak.selector" $pod | nindent 6 }}
  template: {{- include "daybreak.pod" $pod | nindent 4 }}
  {{- if .Values.checkpoints }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  {{- else }}
  serviceName: {{ $name }}
  podManagementPolicy: Parallel
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: {{ $aggregator.volume.size }}}
        {{- with $aggregator.volume.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
  {{- end }}
