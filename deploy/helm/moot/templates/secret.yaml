{{- if not .Values.existingSecret }}
{{- $name := include "moot.name" . }}
{{- $keys := .Values.signingKeys }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
{{- if and .Release.IsUpgrade $kept (not (hasKey $kept (printf "signing-%s.pem" $keys.active))) }}
{{- fail (printf "the runtime has never seen the signing key '%s', and would refuse its tokens: list it in signingKeys.published first, and make it active in a later upgrade" $keys.active) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels:
    {{- include "moot.selector" (list . "secrets") | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep  # as the volumes are, whose receipts its key signed
data:
  api-keys: {{ get $kept "api-keys" | default (randAlphaNum 40 | b64enc) }}
  redis-password: {{ get $kept "redis-password" | default (randAlphaNum 40 | b64enc) }}
  receipt.pem: {{ get $kept "receipt.pem" | default (genPrivateKey "ed25519" | b64enc) }}
  {{- range prepend $keys.published $keys.active | uniq }}
  signing-{{ . }}.pem: {{ get $kept (printf "signing-%s.pem" .) | default (genPrivateKey "ecdsa" | b64enc) }}
  {{- end }}
  {{- if hasKey $kept "tls.crt" }}
  {{- pick $kept "ca.crt" "tls.crt" "tls.key" | toYaml | nindent 2 }}
  {{- else }}
  {{- $host := include "moot.host" (list . "runtime") }}
  {{- $authority := genCAWithKey "Moot runtime authority" 3650 (genPrivateKey "ecdsa") }}
  {{- $certificate := genSignedCertWithKey "macp-runtime" nil (list $host) 3650 $authority (genPrivateKey "ecdsa") }}
  ca.crt: {{ b64enc $authority.Cert }}
  tls.crt: {{ b64enc $certificate.Cert }}
  tls.key: {{ b64enc $certificate.Key }}
  {{- end }}
{{- end }}
