{{- /* Time for every proxy to stop sending to a pod, before the pod is told to stop. */}}
{{- $lingerSeconds := 5 }}
{{- range $service := list "catalog" "compiler" "hosting" }}
{{- $values := get $.Values $service }}
{{- $id := list $ $service }}
{{- $own := include (printf "moot.%s" $service) $ | fromYaml }}
{{- with $own.Error }}{{ fail . }}{{ end }}
{{- $hosting := eq $service "hosting" }}
{{- $spread := dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" "labelSelector" (dict "matchLabels" (include "moot.selector" $id | fromYaml)) }}
{{- $pod := dict "topologySpreadConstraints" (list $spread) "terminationGracePeriodSeconds" 30 }}
{{- if $hosting }}
{{- $_ := set $pod "terminationGracePeriodSeconds" (add $lingerSeconds $values.drainSeconds 30) }}
{{- $_ = set $pod "serviceAccountName" (printf "%s-hosting" (include "moot.name" $)) }}
{{- $_ = set $pod "automountServiceAccountToken" (eq $values.provider "jobs") }}
{{- /* The pod's own process 1 then reaps whatever an agent leaves behind. */}}
{{- $_ = set $pod "shareProcessNamespace" true }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "moot.metadata" $id | nindent 2 }}
spec:
  {{- if not $values.autoscaling.enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      {{- include "moot.selector" $id | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "moot.selector" $id | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "moot.pod" (list $ 1000 (mergeOverwrite $pod $values.pod)) | nindent 6 }}
      containers:
        - name: {{ $service }}
          image: {{ include "moot.image" $id }}
          {{- include "moot.confined" $ | nindent 10 }}
          ports:
            - {name: http, containerPort: 3000}
          env:
            - name: AUTH_API_KEYS
              valueFrom:
                secretKeyRef: {name: {{ include "moot.secret" $ }}, key: api-keys}
            {{- with $.Values.redis.external.secret }}
            - name: REDIS_URL
              valueFrom:
                secretKeyRef: {name: {{ . }}, key: url}
            {{- else }}
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ include "moot.secret" $ }}, key: redis-password}
            - name: REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@{{ include "moot.host" (list $ "redis") }}:6379/0
            {{- end }}
            {{- include "moot.env" (mergeOverwrite $own.env $.Values.env $values.env) | trim | nindent 12 }}
          {{- with $values.envFrom }}
          envFrom:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              sleep: {seconds: {{ $lingerSeconds }}}
          resources:
            {{- toYaml $values.resources | nindent 12 }}
          volumeMounts:
            {{- append ($own.mounts | default list) (dict "name" "tmp" "mountPath" "/tmp") | toYaml | nindent 12 }}
      volumes:
        {{- append ($own.volumes | default list) (dict "name" "tmp" "emptyDir" dict) | toYaml | nindent 8 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "moot.metadata" $id | nindent 2 }}
spec:
  selector:
    {{- include "moot.selector" $id | nindent 4 }}
  ports:
    - {name: http, port: 3000, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "moot.metadata" $id | nindent 2 }}
spec:
  maxUnavailable: {{ $values.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "moot.selector" $id | nindent 6 }}
{{- if $values.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "moot.metadata" $id | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "moot.name" $ }}-{{ $service }}}
  minReplicas: {{ $values.replicas }}
  maxReplicas: {{ max $values.replicas $values.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $values.autoscaling.cpuPercent }}}
    {{- with $values.autoscaling.queuedRunsPerReplica }}
    # External, because every replica reports the one shared queue.
    - type: External
      external:
        metric: {name: moot_queue_depth}
        target: {type: AverageValue, averageValue: {{ . | quote }}}
    {{- end }}
{{- end }}
{{- end }}
---
# Where the runtime fetches the JWKS, whether or not hosting is ready. It is headless so that the runtime learns every
# replica's address, and tries the next where one is not listening yet.
apiVersion: v1
kind: Service
metadata:
  {{- include "moot.metadata" (list . "keys") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "moot.selector" (list . "hosting") | nindent 4 }}
  ports:
    - {name: http, port: 3000}
