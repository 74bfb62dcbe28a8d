apiVersion: scenarios.macp.dev/v1
kind: Agent
metadata: {ref: quitter, name: quitter, role: juror}
spec: {command: [sh, -c, "echo cannot go on >&2; exit 7"]}
