{{- $services := dict "gateway" .Values.gateway "workflow-engine" .Values.workflowEngine "error-projector" .Values.errorProjector }}
{{- range $service, $values := $services }}
{{- $name := printf "%s-%s" (include "slipway.name" $) $service }}
{{- $labels := include "slipway.labels" (list $ $service) }}
{{- $isGateway := eq $service "gateway" }}
{{- $isEngine := eq $service "workflow-engine" }}
{{- $keys := list "SLIPWAY_DATABASE_URL" "SLIPWAY_BUS_SECRET" }}
{{- if $isGateway }}
  {{- $keys = append $keys "SLIPWAY_OPERATOR_TOKEN" }}
{{- else if and $isEngine $.Values.secretHasGithubToken }}
  {{- $keys = append $keys "SLIPWAY_GITHUB_TOKEN" }}
{{- end }}
{{- $folders := dict "database-tls" $.Values.databaseTlsSecret "credentials" (ternary $.Values.credentialsSecret "" $isEngine) }}
{{- $pod := dict "root" $ "service" $service "values" $values "user" 10001 "keys" $keys }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ $values.replicas }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "slipway.pod" $pod | nindent 6 }}
      containers:
        - {{ include "slipway.container" $pod | indent 10 | trim }}
          command: [slipway-{{ $service }}]
          ports:
            - { name: metrics, containerPort: 7600 }
            {{- if $isGateway }}
            - { name: http, containerPort: 7400 }
          # Requests keep coming until every node has heard that the pod is going.
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]
            {{- else }}
            - { name: bus, containerPort: 7500 }
            {{- end }}
          env:
            {{- if $isGateway }}
            - { name: SLIPWAY_LISTEN, value: "0.0.0.0:7400" }
            {{- if and $.Values.ingress.host (not $.Values.settings.SLIPWAY_ALLOWED_HOSTS) }}
            - { name: SLIPWAY_ALLOWED_HOSTS, value: {{ $.Values.ingress.host | quote }} }
            {{- end }}
            {{- else }}
            - { name: SLIPWAY_BUS_LISTEN, value: "0.0.0.0:7500" }
            - name: SLIPWAY_BUS_ADVERTISE
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
            {{- end }}
            {{- if $isEngine }}
            - { name: SLIPWAY_CREDENTIALS_DIR, value: /run/credentials }
            - { name: SLIPWAY_RESTORED, value: {{ include "slipway.quoted" $.Values.restored }} }
            {{- end }}
            {{- include "slipway.environment" $pod | nindent 12 }}
          volumeMounts:
            - { name: secrets, mountPath: /run/slipway, readOnly: true }
            {{- range $folder, $secret := $folders }}
            {{- if $secret }}
            - { name: {{ $folder }}, mountPath: /run/{{ $folder }}, readOnly: true }
            {{- end }}
            {{- end }}
      volumes:
        - name: secrets
          secret:
            secretName: {{ $.Values.secret | quote }}
            defaultMode: 0440
            items:
              {{- range $keys }}
              - { key: {{ . }}, path: {{ . }} }
              {{- end }}
        {{- range $folder, $secret := $folders }}
        {{- if $secret }}
        - name: {{ $folder }}
          secret: { secretName: {{ $secret | quote }}, defaultMode: 0440 }
        {{- end }}
        {{- end }}
---
{{ include "slipway.disruptionBudget" (list $name $labels) }}
{{- end }}
