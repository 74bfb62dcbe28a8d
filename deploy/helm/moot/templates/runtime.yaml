{{- define "moot.runtimeEnv" -}}
MACP_BIND_ADDR: 0.0.0.0:50051
MACP_METRICS_ADDR: 0.0.0.0:9464
MACP_DATA_DIR: /data
MACP_TLS_CERT_PATH: /etc/macp/tls.crt
MACP_TLS_KEY_PATH: /etc/macp/tls.key
MACP_AUTH_ISSUER: moot
MACP_AUTH_JWKS_URL: http://{{ include "moot.host" (list . "keys") }}:3000/.well-known/jwks.json
MACP_AUTH_JWKS_TTL_SECS: {{ .Values.runtime.jwksSeconds | int }}
MACP_RECEIPT_SIGNING_KEY_PATH: /etc/macp/receipt.pem
MACP_RECEIPT_SIGNING_KID: receipt-1
MACP_RUNTIME_ID: {{ include "moot.name" . }}.{{ .Release.Namespace }}
# The limits are per sender name, which every run of a scenario shares.
MACP_SESSION_START_LIMIT_PER_MINUTE: 100000
MACP_MESSAGE_LIMIT_PER_MINUTE: 1000000
# Each live run holds a stream on its replica's one connection.
MACP_MAX_CONCURRENT_STREAMS: 1024
MACP_CONCURRENCY_LIMIT_PER_CONNECTION: 512
# A replica that adopts a run replays its session, which may have ended by then.
MACP_COMPACT_TERMINAL_LOGS: 0
MACP_SESSION_DISK_RETENTION_SECS: {{ mul .Values.hosting.retentionHours 3600 }}
# Open streams never end by themselves, so waiting for them only lengthens a restart.
MACP_SHUTDOWN_DRAIN_SECS: 2
{{- end }}

{{- if not .Values.runtime.external.address }}
{{- $id := list . "runtime" }}
{{- $values := .Values.runtime }}
apiVersion: v1
kind: Service
metadata:
  {{- include "moot.metadata" $id | nindent 2 }}
spec:
  selector:
    {{- include "moot.selector" $id | nindent 4 }}
  ports:
    - {name: grpc, port: 50051}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "moot.metadata" $id | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ include "moot.name" . }}-runtime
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
      {{- include "moot.pod" (list . 1000 $values.pod) | nindent 6 }}
      containers:
        - name: runtime
          image: {{ $values.image }}
          {{- include "moot.confined" . | nindent 10 }}
          resources:
            {{- toYaml $values.resources | nindent 12 }}
          env:
            {{- include "moot.env" (mergeOverwrite (include "moot.runtimeEnv" . | fromYaml) $values.env) | trim | nindent 12 }}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          # The kubelet's gRPC probe cannot speak TLS. The port opens only once the sessions on disk are recovered.
          startupProbe:
            tcpSocket: {port: grpc}
            periodSeconds: 1
            failureThreshold: 600
          readinessProbe:
            tcpSocket: {port: grpc}
          livenessProbe:
            tcpSocket: {port: grpc}
            failureThreshold: 6
          volumeMounts:
            - {name: data, mountPath: /data, subPath: {{ $values.storage.subPath | quote }}}
            - {name: keys, mountPath: /etc/macp, readOnly: true}
      volumes:
        - name: keys
          secret:
            secretName: {{ include "moot.secret" . }}
            defaultMode: 288  # 0440
            items:
              {{- range list "tls.crt" "tls.key" "receipt.pem" }}
              - {key: {{ . }}, path: {{ . }}}
              {{- end }}
{{- end }}
