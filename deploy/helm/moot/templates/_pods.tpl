{{/* What every pod's spec starts from, under the operator's own fields. Takes the root, a user id and those fields. */}}
{{- define "moot.pod" -}}
{{- $user := index . 1 }}
{{- $security := dict "runAsNonRoot" true "runAsUser" $user "runAsGroup" $user "fsGroup" $user "seccompProfile" (dict "type" "RuntimeDefault") }}
{{- $spec := dict "securityContext" $security "enableServiceLinks" false "automountServiceAccountToken" false }}
{{- range (first .).Values.images.pullSecrets }}
{{- $_ := set $spec "imagePullSecrets" (append ($spec.imagePullSecrets | default list) (dict "name" .)) }}
{{- end }}
{{- range $field, $value := last . }}
{{- $_ := set $spec $field $value }}
{{- end }}
{{- toYaml $spec }}
{{- end }}

{{- define "moot.confined" -}}
imagePullPolicy: {{ .Values.images.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* A map as a container's variables. YAML's numbers arrive as floats, which only toJson prints without an exponent. */}}
{{- define "moot.env" -}}
{{- range $name, $value := . }}
- name: {{ $name }}
  value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
{{- end }}
{{- end }}

{{- define "moot.claim" -}}
- metadata: {name: data}
  spec:
    accessModes: [ReadWriteOnce]
    {{- with .className }}
    storageClassName: {{ . }}
    {{- end }}
    resources:
      requests: {storage: {{ .size }}}
{{- end }}
