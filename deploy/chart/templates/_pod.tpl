{{/*
A stage's pod. It takes a dict of:
  root     the chart's context
  stage    its key in the values
  group    its group, if it is a node
  args     its command and own flags
  secrets  the keys of the Secret that it needs besides log and users, each given as the variable of that name
  ports    its ports by name. The probes ask http
  ready    the path that tells whether it is ready
*/}}
{{- define "daybreak.pod" -}}
{{- $values := .root.Values }}
{{- $stage := get $values .stage }}
{{- $secret := required "secretName must name a Secret with the keys source, log and users" $values.secretName }}
{{- $scheme := ternary "HTTP" "HTTPS" (empty $values.tls.secretName) -}}
metadata:
  labels:
    {{- merge (include "daybreak.selector" . | fromYaml) $values.pods.labels | toYaml | nindent 4 }}
  annotations:
    {{- /* A change of these files replaces the pods. Only aggregators read the views. */}}
    {{- $files := list $values.config (ternary $values.views "" (eq .stage "aggregator")) }}
    {{- merge (dict "checksum/config" (toJson $files | sha256sum)) $values.pods.annotations | toYaml | nindent 4 }}
spec:
  serviceAccountName: {{ include "daybreak.name" .root }}
  automountServiceAccountToken: false
  {{- /* The variables of a Service named daybreak-... could be taken for flags. */}}
  enableServiceLinks: false
  {{- /* Time to hand partitions over, and to write a checkpoint. */}}
  terminationGracePeriodSeconds: 60
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  imagePullSecrets: {{ toJson $values.image.pullSecrets }}
  nodeSelector: {{ toJson $values.pods.nodeSelector }}
  tolerations: {{ toJson $values.pods.tolerations }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "daybreak.selector" (omit . "group") | nindent 10 }}
  containers:
    - name: daybreak
      image: "{{ required "image.repository must name an image built from deploy/Dockerfile" $values.image.repository }}:{{ required "image.tag must name a version of the image" $values.image.tag }}"
      args:
        {{- toYaml .args | nindent 8 }}
        - --config=/etc/daybreak/daybreak.yaml
        {{- if $values.tls.secretName }}
        - --tls-cert=/run/tls/tls.crt
        - --tls-key=/run/tls/tls.key
        {{- else if $values.tls.allowCleartext }}
        - --allow-cleartext
        {{- else }}
        {{- fail "passwords and data would cross the network in clear: set tls.secretName, or tls.allowCleartext if a mesh encrypts" }}
        {{- end }}
      env:
        {{- range concat (list "log" "users") .secrets }}
        - name: DAYBREAK_{{ upper . | replace "-" "_" }}
          valueFrom:
            secretKeyRef: {name: {{ quote $secret }}, key: {{ . }}, optional: {{ eq . "hash-key" }}}
        {{- end }}
        {{- if .group }}
        - name: DAYBREAK_CLUSTER_ADVERTISE
          valueFrom:
            fieldRef: {fieldPath: status.podIP}
        {{- end }}
        {{- with $stage.env }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      ports:
        {{- range $name, $port := .ports }}
        - {name: {{ $name }}, containerPort: {{ $port }}}
        {{- end }}
      livenessProbe:
        httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
        timeoutSeconds: 10
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: {{ .ready }}, port: http, scheme: {{ $scheme }}}
        periodSeconds: 5
        timeoutSeconds: 5
      resources: {{ toJson $stage.resources }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: config, mountPath: /etc/daybreak, readOnly: true}
        {{- if $values.tls.secretName }}
        - {name: tls, mountPath: /run/tls, readOnly: true}
        {{- end }}
        {{- if and (eq .stage "aggregator") (not $values.checkpoints) }}
        - {name: data, mountPath: /data}
        {{- end }}
        {{- with $values.pods.volumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  volumes:
    - name: config
      configMap: {name: {{ include "daybreak.name" .root }}}
    {{- with $values.tls.secretName }}
    - name: tls
      secret: {secretName: {{ quote . }}, defaultMode: 288} # 0440
    {{- end }}
    {{- with $values.pods.volumes }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
