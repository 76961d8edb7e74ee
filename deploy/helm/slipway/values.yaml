# docs/deployment.md shows an installation. `image.repository` and `secret` have no default.

image:
  # Built from deploy/Dockerfile.
  repository: ""
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# An existing Secret with the keys SLIPWAY_DATABASE_URL, SLIPWAY_OPERATOR_TOKEN, SLIPWAY_BUS_SECRET
# and SLIPWAY_JOIN_TOKEN. Each pod gets only the keys that it needs.
secret: ""
# Whether that Secret also has SLIPWAY_GITHUB_TOKEN.
secretHasGithubToken: false
# An existing Secret with a key for each credential that repositories name. Only engines get it.
credentialsSecret: ""
# An existing Secret whose keys appear in /run/database-tls, for sslrootcert in the database's URL.
databaseTlsSecret: ""

# A new label says that the database was restored from a backup: see docs/backup.md.
restored: ""

# Variables of docs/settings.md, for every service that takes them. No secrets.
settings:
  SLIPWAY_LOG_FORMAT: json

# These three also take env, nodeSelector, tolerations, affinity and podAnnotations.
gateway:
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 128Mi }
workflowEngine:
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 128Mi }
errorProjector:
  replicas: 2
  resources:
    requests: { cpu: 50m, memory: 64Mi }

# Each pool is a StatefulSet, and sets what differs from launcherDefaults.
launchers:
  default:
    replicas: 2

# A pool also takes env, envFrom, nodeSelector, tolerations, affinity and podAnnotations.
launcherDefaults:
  replicas: 1
  # A whole reference to an image that adds your agents to Slipway's. By default, Slipway's own.
  image: ""
  labels: []
  shutdownGraceSeconds: 300
  storage:
    size: 50Gi
    className: ""
  resources:
    requests: { cpu: "1", memory: 4Gi }
    limits: { memory: 4Gi }

service:
  type: ClusterIP
  port: 7400

ingress:
  # Without a host there is no Ingress.
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: true
  # What agents may reach, besides Slipway and name servers: these ports, outside these networks.
  launcherPorts: [22, 80, 443]
  launcherBlockedNetworks:
    ipv4: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
    ipv6: ["fc00::/7", "fe80::/10"]
  # Further egress rules, as for a git host on a private network.
  launcherEgress: []
  # NetworkPolicy peers that may read /metrics on port 7600, which needs no token.
  metricsFrom: []
