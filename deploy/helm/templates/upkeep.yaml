apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "wavelake.metadata" (list $ "lake") | nindent 2 }}
  annotations: {{ toJson .Values.lake.serviceAccountAnnotations }}
{{- $settings := .Values.upkeep }}
{{- if .Values.trial.enabled }}
{{- /* The volume attaches to one node: the sink's. */}}
{{- $sink := dict "matchLabels" (include "wavelake.selector" (list $ "sink") | fromYaml) }}
{{- $beside := list (dict "topologyKey" "kubernetes.io/hostname" "labelSelector" $sink) }}
{{- $settings = dict "resources" .Values.trial.resources "affinity" (dict "podAffinity" (dict "requiredDuringSchedulingIgnoredDuringExecution" $beside)) }}
{{- end }}
{{- range $name, $job := pick .Values.upkeep "symbolize" "compact" "expire" }}
{{- if $job.enabled }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "wavelake.metadata" (list $ $name) | nindent 2 }}
spec:
  schedule: {{ quote $job.schedule }}
  timeZone: Etc/UTC # as the lake's days are
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        metadata:
          labels:
            {{- include "wavelake.selector" (list $ $name) | nindent 12 }}
        spec:
          {{- include "wavelake.pod" (list $ $settings) | nindent 10 }}
          serviceAccountName: {{ include "wavelake.name" $ }}-lake
          restartPolicy: Never
          containers:
            - name: {{ $name }}
              {{- include "wavelake.container" (list $ $settings) | nindent 14 }}
              command: [wavelake, {{ $name }}]
              args: {{ toJson $job.args }}
              {{- include "wavelake.lakeEnvFrom" $ | nindent 14 }}
              env:
                {{- include "wavelake.logEnv" $ | nindent 16 }}
                {{- include "wavelake.lakeEnv" $ | nindent 16 }}
              volumeMounts:
                {{- include "wavelake.lakeMounts" $ | nindent 16 }}
          volumes:
            {{- include "wavelake.lakeVolumes" $ | nindent 12 }}
{{- end }}
{{- end }}
