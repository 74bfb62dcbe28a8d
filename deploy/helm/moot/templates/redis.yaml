{{- if not .Values.redis.external.secret }}
{{- $id := list . "redis" }}
{{- $values := .Values.redis }}
apiVersion: v1
kind: Service
metadata:
  {{- include "moot.metadata" $id | nindent 2 }}
spec:
  selector:
    {{- include "moot.selector" $id | nindent 4 }}
  ports:
    - {name: redis, port: 6379}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "moot.metadata" $id | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ include "moot.name" . }}-redis
  selector:
    matchLabels:
      {{- include "moot.selector" $id | nindent 6 }}
  volumeClaimTemplates:
    {{- include "moot.claim" $values.storage | nindent 4 }}
  template:
    metadata:
      labels:
        {{- include "moot.selector" $id | nindent 8 }}
    spec:
      {{- include "moot.pod" (list . 999 $values.pod) | nindent 6 }}
      containers:
        - name: redis
          image: {{ $values.image }}
          {{- include "moot.confined" . | nindent 10 }}
          resources:
            {{- toYaml $values.resources | nindent 12 }}
          args:
            - redis-server
            {{- range $name, $value := dict "requirepass" "$(REDISCLI_AUTH)" "dir" "/data" "appendonly" "yes" "appendfsync" "always" "maxmemory" $values.maxMemory "maxmemory-policy" "noeviction" }}
            - --{{ $name }}
            - {{ $value | quote }}
            {{- end }}
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {name: {{ include "moot.secret" . }}, key: redis-password}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            exec:
              command: [sh, -c, 'test "$(redis-cli ping)" = PONG']  # it answers LOADING until its data is back
            periodSeconds: 3
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: redis}
            failureThreshold: 6
          volumeMounts:
            - {name: data, mountPath: /data, subPath: {{ $values.storage.subPath | quote }}}
{{- end }}
