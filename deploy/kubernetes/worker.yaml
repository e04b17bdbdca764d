apiVersion: apps/v1
kind: Deployment
metadata:
  name: stride-worker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: stride-worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: stride-worker}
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
            matchLabels: {app.kubernetes.io/name: stride-worker}
      containers:
        - name: worker
          image: stride
          command: [worker]
          envFrom:
            - secretRef: {name: stride-worker}
          env:
            - {name: STRIDE_LOG_FORMAT, value: json}
            - {name: STRIDE_LISTEN, value: "0.0.0.0:8481"}
          ports:
            - {name: http, containerPort: 8481}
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
  name: stride-worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: stride-worker}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: stride-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: stride-worker}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: External
      external:
        metric:
          name: stride_queue_depth
          selector:
            matchLabels: {stride_queue: stride.default}
            matchExpressions: # the active ones too, or workers that keep up would be taken away
              - {key: stride_task_state, operator: In, values: [pending, active]}
        target: {type: AverageValue, averageValue: "200"} # of a worker's 256 handlers
