{{- if and .Values.producer.enabled (not .Values.trial.enabled) }}
{{- $settings := .Values.producer }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "wavelake.metadata" (list $ "producer") | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "wavelake.selector" (list $ "producer") | nindent 6 }}
  # The spool holds a node's samples while its producer restarts.
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels:
        {{- include "wavelake.selector" (list $ "producer") | nindent 8 }}
    spec:
      {{- include "wavelake.pod" (list $ $settings) | nindent 6 }}
      initContainers:
        {{- if $settings.chownHostPath }}
        - name: chown
          {{- include "wavelake.image" $ | nindent 10 }}
          resources: {{ toJson $settings.resources }}
          command: [chown, "65532:65532", /var/lib/wavelake]
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [CHOWN]}
          volumeMounts:
            - {name: node, mountPath: /var/lib/wavelake}
        {{- end }}
        # install unlinks the old library, so jobs that have it loaded keep their copy.
        - name: install-library
          {{- include "wavelake.container" (list $ $settings) | nindent 10 }}
          command: [install, -D, -m, "644", /usr/local/lib/libwavelake_capture.so, /var/lib/wavelake/lib/libwavelake_capture.so]
          volumeMounts:
            - {name: node, mountPath: /var/lib/wavelake}
      containers:
        - name: producer
          {{- include "wavelake.container" (list $ $settings) | nindent 10 }}
          {{- include "wavelake.probes" $ | nindent 10 }}
          command: [producer]
          args:
            - --spool=/var/lib/wavelake/spool
            - --spool-cap-mib={{ int $settings.spoolCapMiB }}
            # As a variable, it would also narrow a campaign that is started from this Pod.
            - --node=$(NODE_NAME)
            {{- range $key, $value := $settings.labels }}
            - {{ printf "--label=%s=%s" $key $value | include "wavelake.text" }}
            {{- end }}
            {{- range $settings.args }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- include "wavelake.serviceEnv" (list $ $settings) | nindent 12 }}
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          volumeMounts:
            - {name: node, mountPath: /var/lib/wavelake}
            {{- include "wavelake.kafkaMounts" $ | nindent 12 }}
      volumes:
        - name: node
          hostPath: {path: {{ quote $settings.hostPath }}, type: DirectoryOrCreate}
        {{- include "wavelake.kafkaVolumes" $ | nindent 8 }}
{{- end }}
