{{- define "moot.peer" -}}
{{- $root := first . }}
{{- $namespace := ternary (include "moot.jobsNamespace" $root) $root.Release.Namespace (eq (last .) "agent") -}}
- namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: {{ $namespace | quote }}}
  podSelector:
    matchLabels:
      {{- include "moot.selector" . | nindent 6 }}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $clients := .Values.networkPolicy.clients }}
{{- $external := .Values.runtime.external.address }}
{{- /* For each part: the port that it serves, and the parts that may call it. */}}
{{- $parts := dict "catalog" (list 3000 "compiler") "compiler" (list 3000 "catalog" "hosting") "hosting" (list 3000 "agent" "runtime") }}
{{- if not .Values.redis.external.secret }}
{{- $_ := set $parts "redis" (list 6379 "catalog" "compiler" "hosting") }}
{{- end }}
{{- if not $external }}
{{- $_ := set $parts "runtime" (list 50051 "hosting" "agent") }}
{{- end }}
{{- range $part, $rule := $parts }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "moot.metadata" (list $ $part) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "moot.selector" (list $ $part) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: {{ first $rule }}}]
      from:
        {{- range rest $rule }}
        {{- include "moot.peer" (list $ .) | nindent 8 }}
        {{- end }}
    {{- if and $clients (ne $part "redis") }}
    - ports: [{port: {{ ternary 9464 3000 (eq $part "runtime") }}}]
      from:
        {{- toYaml $clients | nindent 8 }}
    {{- end }}
{{- end }}
{{- if eq .Values.hosting.provider "jobs" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "moot.metadata" (list . "agent") | nindent 2 }}
  namespace: {{ include "moot.jobsNamespace" . | quote }}
spec:
  podSelector:
    matchLabels:
      {{- include "moot.selector" (list . "agent") | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 3000}]
      to:
        {{- include "moot.peer" (list . "hosting") | nindent 8 }}
    {{- if $external }}
    - ports: [{port: {{ splitList ":" $external | last }}}]
    {{- else }}
    - ports: [{port: 50051}]
      to:
        {{- include "moot.peer" (list . "runtime") | nindent 8 }}
    {{- end }}
    {{- with .Values.networkPolicy.agentEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
{{- end }}
