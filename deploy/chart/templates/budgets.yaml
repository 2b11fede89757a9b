{{- range list "capture" "aggregator" }}
{{- $pod := dict "root" $ "stage" . }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "daybreak.name" $ }}-{{ . }}
  labels: {{- include "daybreak.selector" $pod | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "daybreak.selector" $pod | nindent 6 }}
{{- end }}
