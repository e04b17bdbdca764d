apiVersion: apps/v1
kind: Deployment
metadata:
  name: stride-scheduler
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: stride-scheduler}
  template:
    metadata:
      labels: {app.kubernetes.io/name: stride-scheduler}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8481"}
    spec:
      terminationGracePeriodSeconds: 40 # the 25 s of STRIDE_SHUTDOWN_TIMEOUT, and time to spare
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: stride-scheduler}
      containers:
        - name: scheduler
          image: stride
          command: [scheduler]
          envFrom:
            - secretRef: {name: stride-scheduler}
          env:
            - {name: STRIDE_LOG_FORMAT, value: json}
            - {name: STRIDE_LISTEN, value: "0.0.0.0:8480"}
            - {name: STRIDE_METRICS_LISTEN, value: "0.0.0.0:8481"}
          ports:
            - {name: http, containerPort: 8480}
            - {name: metrics, containerPort: 8481}
          lifecycle:
            preStop: # until the Service has stopped sending requests
              sleep: {seconds: 5}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 3
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 3
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stride-scheduler
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: stride-scheduler}
---
apiVersion: v1
kind: Service
metadata:
  name: stride
spec:
  selector: {app.kubernetes.io/name: stride-scheduler}
  ports:
    - {name: http, port: 80, targetPort: http}
