{{- range $pool, $given := .Values.launchers }}
{{- $values := mergeOverwrite (deepCopy $.Values.launcherDefaults) $given }}
{{- $name := printf "%s-launcher-%s" (include "slipway.name" $) $pool }}
{{- $labels := printf "%s\nslipway/pool: %q" (include "slipway.labels" (list $ "launcher")) $pool }}
{{- $pod := dict "root" $ "service" "launcher" "values" $values "user" 10002 "keys" list }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ $values.replicas }}
  serviceName: {{ include "slipway.name" $ }}-launchers
  podManagementPolicy: Parallel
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
      terminationGracePeriodSeconds: {{ add $values.shutdownGraceSeconds 30 }}
      # The pod's first process then reaps orphans, and the launcher takes signals as usual.
      shareProcessNamespace: true
      containers:
        - {{ include "slipway.container" $pod | indent 10 | trim }}
          command: [slipway-launcher]
          workingDir: /home/launcher
          ports:
            - { name: metrics, containerPort: 7600 }
          env:
            - { name: HOME, value: /home/launcher }
            - { name: SLIPWAY_LAUNCHER_DIR, value: /home/launcher/launcher }
            - { name: SLIPWAY_ENGINES, value: "{{ include "slipway.name" $ }}-engines:7500" }
            # Agents could read a file. The launcher blots this out of its environment.
            - name: SLIPWAY_JOIN_TOKEN
              valueFrom:
                secretKeyRef: { name: {{ $.Values.secret | quote }}, key: SLIPWAY_JOIN_TOKEN }
            - { name: SLIPWAY_LAUNCHER_LABELS, value: {{ join "," $values.labels | quote }} }
            - { name: SLIPWAY_SHUTDOWN_GRACE_S, value: {{ $values.shutdownGraceSeconds | quote }} }
            {{- include "slipway.environment" $pod | nindent 12 }}
          {{- with $values.envFrom }}
          envFrom: {{- toYaml . | nindent 12 }}
          {{- end }}
          volumeMounts:
            - { name: home, mountPath: /home/launcher }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
  # It has the only copy of unpushed work, and outlives the pod and the release.
  volumeClaimTemplates:
    - metadata:
        name: home
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $values.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests:
            storage: {{ $values.storage.size | quote }}
---
{{ include "slipway.disruptionBudget" (list $name $labels) }}
{{- end }}
