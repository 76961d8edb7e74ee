{{- $name := include "slipway.name" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "slipway.labels" (list . "gateway") | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "slipway.labels" (list . "gateway") | nindent 4 }}
  ports:
    - { name: http, port: {{ .Values.service.port }}, targetPort: http }
---
# A launcher dials this name, and learns of the other engines from the one that answers.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-engines
  labels: {{- include "slipway.labels" (list . "workflow-engine") | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "slipway.labels" (list . "workflow-engine") | nindent 4 }}
  ports:
    - { name: bus, port: 7500 }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-launchers
  labels: {{- include "slipway.labels" (list . "launcher") | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "slipway.labels" (list . "launcher") | nindent 4 }}
  ports:
    - { name: metrics, port: 7600 }
