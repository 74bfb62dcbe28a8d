# docs/kubernetes.md explains these. In every part, `pod` holds further fields of the pod's spec, such as nodeSelector.

images:
  registry: ""  # put before moot-catalog, moot-compiler and moot-hosting
  tag: ""  # by default the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []  # names

# A Secret of your own in place of the generated one. Needed wherever the chart is rendered without a cluster.
existingSecret: ""

# Names of the keys that sign agents' tokens. A key is generated when its name first appears.
signingKeys:
  active: a
  published: []  # trusted by the runtime, but not used to sign

env: {}  # settings for all three services, as in docs/settings.md

catalog:
  replicas: 2  # with autoscaling, the fewest
  autoscaling: {enabled: true, maxReplicas: 10, cpuPercent: 70}
  maxUnavailable: 1  # the disruption budget
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}
  env: {}
  envFrom: []
  podAnnotations: {}
  pod: {}

compiler:
  replicas: 2  # with autoscaling, the fewest
  autoscaling: {enabled: true, maxReplicas: 10, cpuPercent: 70}
  maxUnavailable: 1  # the disruption budget
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}
  env: {}
  envFrom: []
  podAnnotations: {}
  pod: {}

hosting:
  replicas: 2  # with autoscaling, the fewest
  autoscaling: {enabled: true, maxReplicas: 10, cpuPercent: 70, queuedRunsPerReplica: 0}
  maxUnavailable: 1  # the disruption budget
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 3Gi}
  env: {}
  envFrom: []
  podAnnotations: {}
  pod: {}
  provider: process  # or jobs
  drainSeconds: 300  # the most that a stopping replica waits for runs that it cannot hand over
  retentionHours: 168

# Where hosting.provider is jobs.
jobs:
  namespace: ""  # an existing one; by default the release's
  image: ""  # by default hosting's
  frameworkImages: {}  # such as {crewai: registry.example.com/crew-agents:1}
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}
  container: {}  # further fields of the container, such as env
  pod: {}

# With none of these, the built-in packs.
packs:
  dir: ""  # a folder in the catalog's image
  files: {}  # text by path, kept in a ConfigMap
  volume: {}  # any volume source, such as {persistentVolumeClaim: {claimName: packs}}

redis:
  external:
    secret: ""  # a Secret whose `url` is a redis:// or rediss:// URL. Replaces the bundled Redis
  image: redis:7
  maxMemory: 768mb  # when it is full, writes are refused and nothing is evicted
  storage: {size: 4Gi, className: "", subPath: ""}
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1536Mi}  # rewriting the append-only file can double the use
  pod: {}

runtime:
  external:
    address: ""  # host:port. Replaces the bundled runtime
    caSecret: ""  # a Secret whose `ca.crt` is its certificate's authority, unless that is a public one
  image: ghcr.io/multiagentcoordinationprotocol/macp-runtime:0.13.0
  jwksSeconds: 60  # how long it keeps the keys before it asks hosting again
  env: {}
  storage: {size: 4Gi, className: "", subPath: ""}
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}
  pod: {}

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations:
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "120"  # past the longest ?wait=

networkPolicy:
  enabled: true
  # Who may call the three services: by default any pod in the cluster that is not an agent.
  clients:
    - namespaceSelector: {}
      podSelector:
        matchExpressions:
          - {key: app.kubernetes.io/component, operator: NotIn, values: [agent]}
  agentEgress: []  # rules for what agents' Jobs may reach besides DNS, hosting and the runtime
