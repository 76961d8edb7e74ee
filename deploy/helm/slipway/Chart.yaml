apiVersion: v2
name: slipway
description: Launches coding agents on tasks that move through kanban workflows
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
