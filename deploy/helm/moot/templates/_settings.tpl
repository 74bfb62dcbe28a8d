{{/* Each service's own variables and mounts, as YAML with the keys env, volumes and mounts. */}}

{{- define "moot.catalog" -}}
{{- $packs := .Values.packs }}
{{- if gt (len (compact (list $packs.dir $packs.files $packs.volume))) 1 }}
{{- fail "packs come from one place: set only one of packs.dir, packs.files and packs.volume" }}
{{- end }}
env:
  COMPILER_URL: http://{{ include "moot.host" (list . "compiler") }}:3000
{{- if $packs.dir }}
  PACKS_DIR: {{ $packs.dir | quote }}
{{- else if or $packs.files $packs.volume }}
  PACKS_DIR: /etc/moot/packs
mounts:
  - {name: packs, mountPath: /etc/moot/packs, readOnly: true}
volumes:
  - name: packs
    {{- with $packs.volume }}
    {{- toYaml . | nindent 4 }}
    {{- else }}
    configMap:
      name: {{ include "moot.name" . }}-packs
      items:
        {{- range $path, $_ := $packs.files }}
        - {key: {{ sha1sum $path | quote }}, path: {{ $path | quote }}}
        {{- end }}
    {{- end }}
{{- end }}
{{- end }}

{{- define "moot.compiler" -}}
env:
  CATALOG_URL: http://{{ include "moot.host" (list . "catalog") }}:3000
{{- end }}

{{- define "moot.hosting" -}}
{{- $keys := .Values.signingKeys }}
{{- $published := without (uniq $keys.published) $keys.active }}
{{- $external := .Values.runtime.external }}
{{- $privateAuthority := or (not $external.address) $external.caSecret }}
{{- $self := printf "http://%s:3000" (include "moot.host" (list . "hosting")) }}
env:
  COMPILER_URL: http://{{ include "moot.host" (list . "compiler") }}:3000
  MOOT_DATA_DIR: /tmp/moot
  MOOT_PUBLIC_URL: {{ $self }}
  MOOT_DRAIN_SECONDS: {{ .Values.hosting.drainSeconds | int }}
  MOOT_RETENTION_HOURS: {{ .Values.hosting.retentionHours | int }}
  MOOT_SIGNING_KEY_FILE: /etc/moot/keys/{{ $keys.active }}.pem
  {{- with $published }}
  MOOT_PUBLISHED_KEY_FILES: /etc/moot/keys/{{ join ".pem,/etc/moot/keys/" . }}.pem
  {{- end }}
  MACP_RUNTIME_ADDRESS: {{ $external.address | default (printf "%s:50051" (include "moot.host" (list . "runtime"))) | quote }}
  {{- if $privateAuthority }}
  MACP_RUNTIME_CA_FILE: /etc/moot/runtime/ca.crt
  {{- end }}
  {{- if eq .Values.hosting.provider "jobs" }}
  {{- $jobs := .Values.jobs }}
  MOOT_PROVIDER: jobs
  MOOT_CHANNEL_URL: {{ $self }}
  MOOT_JOBS_NAMESPACE: {{ include "moot.jobsNamespace" . | quote }}
  MOOT_JOBS_IMAGE: {{ $jobs.image | default (include "moot.image" (list . "hosting")) | quote }}
  MOOT_JOBS_FRAMEWORK_IMAGES: {{ toJson $jobs.frameworkImages }}
  MOOT_JOBS_LABELS: {{ include "moot.selector" (list . "agent") | fromYaml | toJson }}
  MOOT_JOBS_POD: {{ include "moot.pod" (list . 1000 $jobs.pod) | fromYaml | toJson }}
  MOOT_JOBS_CONTAINER: {{ merge (deepCopy $jobs.container) (dict "resources" $jobs.resources "imagePullPolicy" .Values.images.pullPolicy) | toJson }}
  {{- end }}
mounts:
  - {name: keys, mountPath: /etc/moot/keys, readOnly: true}
  {{- if $privateAuthority }}
  - {name: authority, mountPath: /etc/moot/runtime, readOnly: true}
  {{- end }}
volumes:
  - name: keys
    secret:
      secretName: {{ include "moot.secret" . }}
      defaultMode: 288  # 0440
      items:
        {{- range prepend $published $keys.active }}
        - {key: signing-{{ . }}.pem, path: {{ . }}.pem}
        {{- end }}
  {{- if $privateAuthority }}
  - name: authority
    secret:
      secretName: {{ ternary (include "moot.secret" .) $external.caSecret (empty $external.address) }}
      items: [{key: ca.crt, path: ca.crt}]
  {{- end }}
{{- end }}
