apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "daybreak.name" . }}
  labels: {{- include "daybreak.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
