{{- /* Parser workers and sinks differ only in that sinks reach the lake. */}}
{{- range $name, $settings := dict "parser-worker" .Values.parserWorker "sink" .Values.sink }}
{{- $isSink := eq $name "sink" }}
{{- $trial := $.Values.trial.enabled }}
{{- $scales := and $settings.autoscaling.enabled (not $trial) }}
{{- if $trial }}
{{- $settings = set (deepCopy $settings) "resources" $.Values.trial.resources }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "wavelake.metadata" (list $ $name) | nindent 2 }}
spec:
  {{- if $trial }}
  replicas: 1
  strategy: {type: Recreate} # The volume attaches to one node.
  {{- else if not $scales }}
  replicas: {{ $settings.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "wavelake.selector" (list $ $name) | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "wavelake.selector" (list $ $name) | nindent 8 }}
    spec:
      {{- include "wavelake.pod" (list $ $settings) | nindent 6 }}
      {{- if $isSink }}
      serviceAccountName: {{ include "wavelake.name" $ }}-lake
      {{- end }}
      containers:
        - name: {{ $name }}
          {{- include "wavelake.container" (list $ $settings) | nindent 10 }}
          {{- include "wavelake.probes" $ | nindent 10 }}
          command: [{{ $name }}]
          {{- if $isSink }}
          args: {{ ternary "10s" $settings.flushInterval $trial | printf "--flush-interval=%s" | prepend $settings.args | toJson }}
          {{- include "wavelake.lakeEnvFrom" $ | nindent 10 }}
          {{- else }}
          args: {{ toJson $settings.args }}
          {{- end }}
          env:
            {{- include "wavelake.serviceEnv" (list $ $settings) | nindent 12 }}
            {{- if $isSink }}{{ include "wavelake.lakeEnv" $ | nindent 12 }}{{ end }}
          volumeMounts:
            {{- include "wavelake.kafkaMounts" $ | nindent 12 }}
            {{- if $isSink }}{{ include "wavelake.lakeMounts" $ | nindent 12 }}{{ end }}
      volumes:
        {{- include "wavelake.kafkaVolumes" $ | nindent 8 }}
        {{- if $isSink }}{{ include "wavelake.lakeVolumes" $ | nindent 8 }}{{ end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "wavelake.metadata" (list $ $name) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "wavelake.selector" (list $ $name) | nindent 6 }}
{{- if $scales }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "wavelake.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "wavelake.name" $ }}-{{ $name }}}
  minReplicas: {{ $settings.replicas }}
  maxReplicas: {{ $settings.autoscaling.maxReplicas }}
  metrics:
    - type: Pods
      pods:
        metric: {name: wavelake_{{ ternary "sink" "parser" $isSink }}_lag_seconds}
        target: {type: AverageValue, averageValue: {{ int $settings.autoscaling.lagSeconds | quote }}}
  # Lag is near 0 at any size that keeps up, so shrink one step at a time.
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 600
      policies: [{type: Pods, value: 1, periodSeconds: 300}]
{{- end }}
{{- end }}
