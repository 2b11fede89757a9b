{{- $pods := dict "root" . "stage" "aggregator" }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "daybreak.name" . }}
  labels: {{- include "daybreak.selector" $pods | nindent 4 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "daybreak.selector" $pods | nindent 4 }}
  ports:
    - {name: postgresql, port: 7432, targetPort: postgresql}
    - {name: http, port: 7480, targetPort: http}
    {{- if .Values.aggregator.flight }}
    - {name: flight, port: 7433, targetPort: flight}
    {{- end }}
