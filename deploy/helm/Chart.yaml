apiVersion: v2
name: wavelake
description: PC sampling for a fleet of AMD GPUs, through Kafka into Parquet
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
