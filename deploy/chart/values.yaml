# Built from deploy/Dockerfile, and pushed to a registry of yours. Both repository and tag are required.
image:
  repository: ""
  tag: ""
  pullSecrets: []

# A Secret of yours, required. Each stage is given only the keys that it needs:
#   source          postgres://user:password@host/database
#   log             kafka://host:port/topic
#   users           who may log in, as YAML
#   clickhouse      clickhouse://user:password@host/database, with the sink
#   cluster-secret  32 random characters or more, with shards
#   hash-key        if a transform rule hashes
secretName: ""

# One of the two is required.
tls:
  # A Secret of the type kubernetes.io/tls, for every listener.
  secretName: ""
  # Listen without TLS, because a mesh encrypts.
  allowCleartext: false

# More of daybreak's flags, as in its YAML file: tables, transform, take-over and so on.
config: {}

# The text of a file of views and functions.
views: ""

# A bucket for checkpoints, such as s3://bucket/prefix?region=eu-west-1. Without one, each aggregator has a volume.
checkpoints: ""

capture:
  # One follows the source, and the others stand by.
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 1Gi}
  env: []

aggregator:
  # Each replica has all the data: in one pod or, with shards, in shards.nodes of them.
  replicas: 2
  # The limit is also daybreak's --memory-limit. daybreak doctor estimates the need.
  resources:
    requests: {cpu: 1, memory: 4Gi}
    limits: {memory: 4Gi}
  # For the bucket's credentials, unless the service account has them.
  env: []
  flight: false
  volume:
    size: 20Gi
    storageClassName: ""

# Spread large tables over several pods. This needs checkpoints.
shards:
  # The rules of --shard, as in [orders=customer_id]. Other tables go to every pod.
  tables: []
  # Changing this copies the sharded tables again.
  partitions: 6
  # Pods in each replica, up to the number of partitions. Change it at any time.
  nodes: 3

sink:
  enabled: false
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 2Gi}
  env: []

service:
  type: ClusterIP
  annotations: {}

serviceAccount:
  annotations: {}

# For every pod. Volumes can bring files such as a certificate authority, or WebAssembly modules.
pods:
  annotations: {}
  labels: {}
  nodeSelector: {}
  tolerations: []
  volumes: []
  volumeMounts: []
