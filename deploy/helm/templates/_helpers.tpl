{{/* Short enough to leave room for a component, within a CronJob's 52 characters. */}}
{{- define "wavelake.name" -}}
{{- ternary .Release.Name (printf "%s-wavelake" .Release.Name) (contains "wavelake" .Release.Name) | trunc 38 | trimSuffix "-" -}}
{{- end -}}

{{/* This and the next take (list $ COMPONENT). */}}
{{- define "wavelake.selector" -}}
app.kubernetes.io/name: wavelake
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ index . 1 }}
{{- end -}}

{{- define "wavelake.metadata" -}}
{{- $ := first . -}}
name: {{ include "wavelake.name" $ }}-{{ index . 1 }}
labels:
  {{- include "wavelake.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $.Release.Service }}
{{- end -}}

{{/* Kubernetes would expand $(NAME) in an argument or a variable. */}}
{{- define "wavelake.text" -}}
{{- toString . | replace "$" "$$" | quote -}}
{{- end -}}

{{/* Mounts one key: the Secret of an authority may hold its private key too. */}}
{{- define "wavelake.authority" -}}
{secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}
{{- end -}}

{{/* (list $ SETTINGS): what every Pod has. */}}
{{- define "wavelake.pod" -}}
{{- $ := first . -}}
# A Service's variables would start with WAVELAKE_, as flags do.
enableServiceLinks: false
automountServiceAccountToken: false
terminationGracePeriodSeconds: 90
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with $.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $key, $value := pick (last .) "nodeSelector" "tolerations" "affinity" }}
{{- with $value }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "wavelake.image" -}}
image: {{ printf "%s:%s" .Values.image.repository (default .Chart.AppVersion .Values.image.tag) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end -}}

{{/* (list $ SETTINGS): what every container has. */}}
{{- define "wavelake.container" -}}
{{ include "wavelake.image" (first .) }}
resources: {{ toJson (last .).resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end -}}

{{- define "wavelake.probes" -}}
ports:
  - {name: metrics, containerPort: 9464}
livenessProbe:
  httpGet: {path: /healthz, port: metrics}
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, port: metrics}
  timeoutSeconds: 5
{{- end -}}

{{- define "wavelake.logEnv" -}}
- {name: WAVELAKE_LOG_FORMAT, value: json}
- {name: WAVELAKE_LOG_LEVEL, value: {{ .Values.logLevel }}}
{{- end -}}
