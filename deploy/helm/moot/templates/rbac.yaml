{{- $account := printf "%s-hosting" (include "moot.name" .) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "moot.metadata" (list . "hosting") | nindent 2 }}
automountServiceAccountToken: false
{{- if eq .Values.hosting.provider "jobs" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "moot.metadata" (list . "hosting") | nindent 2 }}
  namespace: {{ include "moot.jobsNamespace" . | quote }}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, get, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}  # each is removed with the Job that owns it
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [list]}  # the only word of why a pod was refused
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "moot.metadata" (list . "hosting") | nindent 2 }}
  namespace: {{ include "moot.jobsNamespace" . | quote }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $account }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
