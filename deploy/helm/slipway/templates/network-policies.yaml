{{- with .Values.networkPolicy }}
{{- if .enabled }}
# The API is open to the cluster, the bus to Slipway's pods, and the metrics to those named.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "slipway.name" $ }}
  labels: {{- include "slipway.releaseLabels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "slipway.releaseLabels" $ | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: http
    - from:
        - podSelector:
            matchLabels: {{- include "slipway.releaseLabels" $ | nindent 14 }}
      ports:
        - port: 7500
    {{- with .metricsFrom }}
    - from: {{- toYaml . | nindent 8 }}
      ports:
        - port: 7600
    {{- end }}
---
# No rule leads from agents to the database, other pods or a cloud's metadata service.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "slipway.name" $ }}-launchers
  labels: {{- include "slipway.labels" (list $ "launcher") | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "slipway.labels" (list $ "launcher") | nindent 6 }}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {{- include "slipway.labels" (list $ "workflow-engine") | nindent 14 }}
      ports:
        - port: 7500
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
    {{- if .launcherPorts }}
    - to:
        - ipBlock: { cidr: 0.0.0.0/0, except: {{ toJson .launcherBlockedNetworks.ipv4 }} }
        - ipBlock: { cidr: "::/0", except: {{ toJson .launcherBlockedNetworks.ipv6 }} }
      ports:
        {{- range .launcherPorts }}
        - port: {{ . }}
        {{- end }}
    {{- end }}
    {{- with .launcherEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}
