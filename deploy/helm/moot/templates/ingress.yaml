{{- if .Values.ingress.enabled }}
{{- $ingress := .Values.ingress }}
{{- $host := required "an Ingress needs ingress.host" $ingress.host }}
{{- $owners := dict "/packs" "catalog" "/scenarios" "catalog" "/agents" "catalog" "/registry" "catalog" "/launch" "compiler" "/" "hosting" }}
{{- /* An Ingress cannot refuse a path, so the agents' channel is sent to a service that has no such route. */}}
{{- $_ := set $owners "/channel" "catalog" }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "moot.metadata" (list . "ingress") | nindent 2 }}
  annotations:
    {{- toYaml $ingress.annotations | nindent 4 }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - {hosts: [{{ $host | quote }}], secretName: {{ . }}}
  {{- end }}
  rules:
    - host: {{ $host | quote }}
      http:
        paths:
          {{- /* The catch-all comes last, for controllers that take the first match. */}}
          {{- range keys $owners | sortAlpha | reverse }}
          - path: {{ . }}
            pathType: Prefix
            backend:
              service: {name: {{ include "moot.name" $ }}-{{ get $owners . }}, port: {name: http}}
          {{- end }}
{{- end }}
