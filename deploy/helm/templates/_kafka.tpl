{{/* (list $ SETTINGS): the variables of a service. */}}
{{- define "wavelake.serviceEnv" -}}
{{- $ := first . -}}
{{- $kafka := $.Values.kafka -}}
{{ include "wavelake.logEnv" $ }}
- {name: WAVELAKE_METRICS_LISTEN, value: ":9464"}
- {name: WAVELAKE_TOPIC_PREFIX, value: {{ quote $kafka.topicPrefix }}}
{{- if $.Values.trial.enabled }}
- {name: WAVELAKE_BROKERS, value: "{{ include "wavelake.name" $ }}-broker:9092"}
- {name: WAVELAKE_PARTITIONS, value: "4"}
- {name: WAVELAKE_CONNECT_TIMEOUT, value: 2m} # The broker may start last.
{{- else }}
- name: WAVELAKE_BROKERS
  value: {{ join "," $kafka.brokers | required "set kafka.brokers, or trial.enabled=true" | quote }}
- {name: WAVELAKE_PARTITIONS, value: {{ int $kafka.partitions | quote }}}
- {name: WAVELAKE_REPLICAS, value: {{ int $kafka.replicas | quote }}}
{{- if $kafka.tls.enabled }}
- {name: WAVELAKE_TLS, value: "true"}
{{- end }}
{{- if $kafka.tls.caSecret }}
- {name: WAVELAKE_TLS_CA, value: /etc/wavelake/ca/ca.crt}
{{- end }}
{{- if $kafka.tls.clientSecret }}
- {name: WAVELAKE_TLS_CERT, value: /etc/wavelake/client/tls.crt}
- {name: WAVELAKE_TLS_KEY, value: /etc/wavelake/client/tls.key}
{{- end }}
{{- $sasl := merge (dict) (default (dict) (last .).sasl) $kafka.sasl }}
{{- if $sasl.user }}
- {name: WAVELAKE_SASL_USER, value: {{ include "wavelake.text" $sasl.user }}}
- {name: WAVELAKE_SASL_MECHANISM, value: {{ $sasl.mechanism }}}
- name: WAVELAKE_SASL_PASSWORD
  valueFrom:
    secretKeyRef:
      name: {{ required "a SASL user needs kafka.sasl.passwordSecret" $sasl.passwordSecret | quote }}
      key: password
{{- end }}
{{- end }}
{{- end -}}

{{- define "wavelake.kafkaMounts" -}}
{{- if .Values.kafka.tls.caSecret }}
- {name: kafka-ca, mountPath: /etc/wavelake/ca, readOnly: true}
{{- end }}
{{- if .Values.kafka.tls.clientSecret }}
- {name: kafka-client, mountPath: /etc/wavelake/client, readOnly: true}
{{- end }}
{{- end -}}

{{- define "wavelake.kafkaVolumes" -}}
{{- with .Values.kafka.tls.caSecret }}
- {name: kafka-ca, secret: {{ include "wavelake.authority" . }}}
{{- end }}
{{- with .Values.kafka.tls.clientSecret }}
- name: kafka-client
  secret: {secretName: {{ quote . }}, defaultMode: 288}
{{- end }}
{{- end -}}
