{{- $monitoring := .Values.monitoring }}
apiVersion: v1
kind: Service
metadata:
  {{- include "wavelake.metadata" (list $ "metrics") | nindent 2 }}
spec:
  clusterIP: None
  # A service that is not ready has the metrics that say why.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: wavelake
    app.kubernetes.io/instance: {{ quote .Release.Name }}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
{{- if $monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "wavelake.metadata" (list $ "metrics") | nindent 2 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  jobLabel: app.kubernetes.io/name
  podTargetLabels: [app.kubernetes.io/component]
  selector:
    matchLabels:
      {{- include "wavelake.selector" (list $ "metrics") | nindent 6 }}
  endpoints:
    - port: metrics
{{- end }}
{{- if $monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "wavelake.metadata" (list $ "alerts") | nindent 2 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "wavelake.metadata" (list $ "dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  wavelake.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
