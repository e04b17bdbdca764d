# See docs/deploy.md. It needs a Redis, an image, and the Secrets stride-scheduler and stride-worker.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [scheduler.yaml, worker.yaml]
images:
  - {name: stride, newName: stride, newTag: latest} # set these to your own
