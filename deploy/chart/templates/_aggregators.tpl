{{/* A set of aggregators. It takes a dict of root, their number as pods and, if they are the nodes of one replica, group. */}}
{{- define "daybreak.aggregators" -}}
{{- $values := .root.Values }}
{{- $name := include "daybreak.name" .root }}
{{- /* Even an empty file of views is applied, so that the last one to leave it is dropped. */}}
{{- $args := list "aggregate" "--listen=0.0.0.0:7432" "--http=0.0.0.0:7480" "--views=/etc/daybreak/views.sql" }}
{{- $args = append $args (ternary "--data=/data" (print "--checkpoints=" $values.checkpoints) (empty $values.checkpoints)) }}
{{- $ports := dict "postgresql" 7432 "http" 7480 }}
{{- $secrets := list }}
{{- if $values.aggregator.flight }}
{{- $args = append $args "--flight=0.0.0.0:7433" }}
{{- $_ := set $ports "flight" 7433 }}
{{- end }}
{{- with .group }}
{{- $args = concat $args (list (print "--cluster=" .) "--cluster-listen=0.0.0.0:7434") }}
{{- $_ := set $ports "cluster" 7434 }}
{{- $secrets = list "cluster-secret" }}
{{- end }}
{{- $pod := dict "root" .root "stage" "aggregator" "group" .group "args" $args "secrets" $secrets "ports" $ports "ready" "/readyz" -}}
apiVersion: apps/v1
kind: {{ ternary "StatefulSet" "Deployment" (empty $values.checkpoints) }}
metadata:
  name: {{ $name }}-{{ .group | default "aggregator" }}
  labels: {{- include "daybreak.selector" $pod | nindent 4 }}
spec:
  replicas: {{ .pods }}
  selector:
    matchLabels: {{- include "daybreak.selector" $pod | nindent 6 }}
  template: {{- include "daybreak.pod" $pod | nindent 4 }}
  {{- if $values.checkpoints }}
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
          requests: {storage: {{ $values.aggregator.volume.size }}}
        {{- with $values.aggregator.volume.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
  {{- end }}
{{- end }}
