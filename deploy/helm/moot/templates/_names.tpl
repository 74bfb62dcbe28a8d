{{/* Short enough for the longest suffix, and for the hash that a StatefulSet adds to its labels. */}}
{{- define "moot.name" -}}
{{ ternary .Release.Name (printf "%s-moot" .Release.Name) (contains "moot" .Release.Name) | trunc 43 | trimSuffix "-" }}
{{- end }}

{{- define "moot.secret" -}}
{{ .Values.existingSecret | default (include "moot.name" .) }}
{{- end }}

{{- define "moot.jobsNamespace" -}}
{{ .Values.jobs.namespace | default .Release.Namespace }}
{{- end }}

{{/* The rest take the root and a component: (list $ "catalog"). */}}

{{- define "moot.host" -}}
{{ include "moot.name" (first .) }}-{{ last . }}.{{ (first .).Release.Namespace }}.svc
{{- end }}

{{- define "moot.image" -}}
{{- $images := (first .).Values.images -}}
{{ with $images.registry }}{{ trimSuffix "/" . }}/{{ end }}moot-{{ last . }}:{{ $images.tag | default (first .).Chart.AppVersion }}
{{- end }}

{{- define "moot.selector" -}}
app.kubernetes.io/name: moot
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "moot.metadata" -}}
name: {{ include "moot.name" (first .) }}-{{ last . }}
labels:
  {{- include "moot.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
{{- end }}
