{{- with .Values.packs.files }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "moot.metadata" (list $ "packs") | nindent 2 }}
data:
  # A key cannot hold a slash. The catalog's volume gives each its path back.
  {{- range $path, $text := . }}
  {{ sha1sum $path | quote }}: {{ toJson $text }}
  {{- end }}
{{- end }}
