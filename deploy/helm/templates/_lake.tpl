{{- define "wavelake.claim" -}}
{{- ternary (printf "%s-lake" (include "wavelake.name" .)) .Values.lake.existingClaim .Values.trial.enabled -}}
{{- end -}}

{{- define "wavelake.lakeEnv" -}}
{{- $lake := .Values.lake -}}
{{- if and (include "wavelake.claim" .) $lake.url }}
{{- fail "lake.url cannot go with lake.existingClaim or trial.enabled, which put the lake on a volume" }}
{{- else if include "wavelake.claim" . }}
- {name: WAVELAKE_LAKE, value: /data/lake}
{{- else }}
- name: WAVELAKE_LAKE
  value: {{ required "set lake.url or lake.existingClaim, or trial.enabled=true" $lake.url | include "wavelake.text" }}
{{- end }}
- {name: XDG_CACHE_HOME, value: /tmp/cache}
{{- with $lake.endpoint }}
- {name: AWS_ENDPOINT_URL, value: {{ quote . }}}
{{- end }}
{{- if $lake.caSecret }}
- {name: AWS_CA_BUNDLE, value: /etc/wavelake/lake-ca/ca.crt}
{{- end }}
{{- with $lake.region }}
- {name: AWS_REGION, value: {{ quote . }}}
{{- end }}
{{- end -}}

{{- define "wavelake.lakeEnvFrom" -}}
{{- with .Values.lake.credentialsSecret }}
envFrom:
  - secretRef: {name: {{ quote . }}}
{{- end }}
{{- end -}}

{{- define "wavelake.lakeMounts" -}}
- {name: tmp, mountPath: /tmp}
{{- if .Values.lake.caSecret }}
- {name: lake-ca, mountPath: /etc/wavelake/lake-ca, readOnly: true}
{{- end }}
{{- if include "wavelake.claim" . }}
- {name: lake, mountPath: /data}
{{- end }}
{{- end -}}

{{- define "wavelake.lakeVolumes" -}}
- {name: tmp, emptyDir: {}}
{{- with .Values.lake.caSecret }}
- {name: lake-ca, secret: {{ include "wavelake.authority" . }}}
{{- end }}
{{- with include "wavelake.claim" . }}
- name: lake
  persistentVolumeClaim: {claimName: {{ quote . }}}
{{- end }}
{{- end -}}
