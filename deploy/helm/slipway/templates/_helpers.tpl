{{/* Short enough for a StatefulSet's name with a pool's after it. */}}
{{- define "slipway.name" -}}
{{- contains "slipway" .Release.Name | ternary .Release.Name (printf "%s-slipway" .Release.Name) | trunc 27 | trimSuffix "-" -}}
{{- end -}}

{{- define "slipway.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}

{{- define "slipway.releaseLabels" -}}
app.kubernetes.io/name: slipway
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes the root and a service's name. */}}
{{- define "slipway.labels" -}}
{{ include "slipway.releaseLabels" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{/* A number from a file or an earlier release is a float, which would print with an exponent. */}}
{{- define "slipway.quoted" -}}
{{ kindIs "float64" . | ternary (int64 .) . | quote }}
{{- end -}}

{{/* The rest take a dictionary: root, service, values, user, and the Secret's keys to read as files. */}}
{{- define "slipway.pod" -}}
automountServiceAccountToken: false
# Kubernetes would otherwise add variables of its own that begin with SLIPWAY_.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ .user }}
  runAsGroup: {{ .user }}
  fsGroup: {{ .user }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "slipway.labels" (list .root .service) | nindent 8 }}
{{- with .root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
{{- with pick .values "nodeSelector" "tolerations" "affinity" }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{- define "slipway.container" -}}
name: {{ .service }}
image: {{ .values.image | default (include "slipway.image" .root) | quote }}
imagePullPolicy: {{ .root.Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
resources: {{- toYaml .values.resources | nindent 2 }}
# /healthz does not depend on the database, so an outage restarts nothing.
startupProbe:
  httpGet: { path: /healthz, port: metrics }
  periodSeconds: 2
  failureThreshold: 60
livenessProbe:
  httpGet: { path: /healthz, port: metrics }
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: { path: /readyz, port: metrics }
  periodSeconds: 5
  timeoutSeconds: 3
{{- end -}}

{{- define "slipway.environment" -}}
- name: SLIPWAY_INSTANCE
  valueFrom:
    fieldRef: { fieldPath: metadata.name }
- name: SLIPWAY_METRICS_LISTEN
  value: 0.0.0.0:7600
{{- range .keys }}
- name: {{ . }}_FILE
  value: /run/slipway/{{ . }}
{{- end }}
{{- range $name, $value := .root.Values.settings }}
- name: {{ $name }}
  value: {{ include "slipway.quoted" $value }}
{{- end }}
{{- with .values.env }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{/* Takes a name and the pods' labels. */}}
{{- define "slipway.disruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ first . }}
  labels: {{- last . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- last . | nindent 6 }}
{{- end -}}
