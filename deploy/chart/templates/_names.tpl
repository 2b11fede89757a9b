{{/* What every object's name begins with. It leaves room for what StatefulSets and their revisions add. */}}
{{- define "daybreak.name" -}}
{{ ternary .Release.Name (print .Release.Name "-daybreak") (contains "daybreak" .Release.Name) | trunc 40 | trimSuffix "-" }}
{{- end }}

{{- define "daybreak.labels" -}}
app.kubernetes.io/name: daybreak
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The labels of a stage's pods. It takes a dict of root, stage and, for one group of nodes, group. */}}
{{- define "daybreak.selector" -}}
{{ include "daybreak.labels" .root }}
app.kubernetes.io/component: {{ .stage }}
{{- with .group }}
daybreak/group: {{ . }}
{{- end }}
{{- end }}
