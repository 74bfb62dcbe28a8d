apiVersion: v2
name: moot
description: Run decisions that several AI agents make together, on the MACP runtime, under a governance policy.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
